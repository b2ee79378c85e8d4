"""The fast path is enabled, as by default, which gives fewer claims than disabling it."""


def get_fastpath_enabled():
    return True

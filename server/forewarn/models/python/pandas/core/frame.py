"""`DataFrame` is read from its source, except for two methods that would lose its columns."""

from forewarn_model import certainly, known, unknown
from numpy._model import contents
from pandas.core.frame import DataFrame as _DataFrame
from pandas.core.frame import check_bool_indexer


class DataFrame(_DataFrame):
    __module__ = "pandas"

    def __getattr__(self, name):
        # Accessor names cannot be tracked, but each is also an attribute of the class.
        is_free = known(name) and not name.startswith("_") and name not in self._internal_names_set
        is_free = certainly(is_free and type(self) is DataFrame and not hasattr(DataFrame, name))
        if is_free and certainly(self.columns._can_hold_identifiers_and_holds_name(name)):
            return self[name]
        return _DataFrame.__getattr__(self, name)

    def _getitem_bool_array(self, key):
        # The real method copies if every row is kept and takes otherwise, which would join two
        # frames.
        if not certainly(len(key) != len(self.index)):
            mask = check_bool_indexer(self.index, key)
            if not known(mask) or contents.get_values(mask) is None:
                return self._select_unknown_rows()
        return _DataFrame._getitem_bool_array(self, key)

    def _select_unknown_rows(self):
        manager = self._mgr._copy_with_unknown_rows(unknown(of=int))
        return self._constructor_from_mgr(manager, axes=manager.axes).__finalize__(self)

"""Credentials that are recognisable by their own form, or by the form of the text around them."""

from __future__ import annotations

import re
from collections.abc import Iterator

from forewarn.base.redaction.values import Span, is_placeholder, is_prose

_PRIVATE_KEY = re.compile(
    r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
    r"(?P<body>(?:(?!-----(?:BEGIN|END)).)*+)(?P<footer>-----END [A-Z0-9 ]{0,50}-----)?",
    re.DOTALL,
)
_KEY_BODY = re.compile(r"(?:\s|\\[nr])*+(?:[A-Za-z0-9+/]{16}|[\w+/=-]+$|Proc-Type|Version:)", re.M)
# Each has one group, the credential. Repetition is bounded wherever a match can fail after it.
_SHAPES = [
    re.compile(pattern, re.VERBOSE)
    for pattern in (
        # A password in a URL, which may itself contain `@` or `/`; digits before a `/` are a port.
        r"""://[^\s/:'"]{0,200}+:(?!\d{1,5}[/?\#,'"]|/)([^\s'"]{1,512})@""",
        r"://((?=[A-Za-z_-]{0,200}+\d)[\w-]{16,512}+)(?::x-oauth-basic|:)?@",
        r":([^\s:]{1,200})@(?:tcp|unix)\(",
        r"(?i:<[\w:-]{0,40}(?:password|secret|api_?key|token)>)([^<]{1,512}+)</",
        r"hooks\.slack\.com/(?:services|workflows)/([\w/]+)",
        r"discord(?:app)?\.com/api/webhooks/([\w/-]+)",
        r"""(?i:\b(?:set-)?cookie)\\?["']?(?::|,)[ ]?b?\\?["']?([\w.-]{1,100}+=[^\n'"]+)""",
        # Options whose name says nothing, of the programs that are known to have them.
        r"""\b(?:curl|wget)\b[^\n]{0,300}?[ '"](?:-[uU]|--(?:proxy-)?user)[ ='",]{0,4}+
            [^\s:'"]{0,100}+:([^\s'"]+)""",
        r"""\b(?:mysql\w{0,8}|mariadb)\b[^\n]{0,300}?[ '"]-p([^\s'"]+)""",
        r"""\b(?:sshpass|login|mongo\w{0,8})\b[^\n]{0,300}?[ '"]-p[ '",]{1,4}+([^\s'"]+)""",
        r"""\bredis-cli\b[^\n]{0,300}?[ '"]-a[ '",]{1,4}+([^\s'"]+)""",
        r"""(?<![\w-])(
              (?:AKIA|ASIA)[A-Z0-9]{16} | gh[pousr]_[A-Za-z0-9]{20,} | github_pat_\w{20,}
            | (?:hf|api_org|npm|gsk|r8)_[A-Za-z0-9]{30,} | dapi[0-9a-f]{32} | wandb_v1_\w{20,}
            | (?:glpat|glrt|xox[abeprs]|xapp)-[\w-]{10,} | (?:sk|xai)-[\w-]{20,}
            | [sr]k_(?:live|test)_\w{10,} | AIza[\w-]{30,} | pypi-Ag[\w-]{20,}
            | (?:ya29|SG|hvs)\.[\w-]{16,}[\w.-]* | eyJ[\w-]{8,}+\.[\w-]*+(?:\.[\w-]++)*
        )""",
        r"(?:/bot|\b)\d{8,10}:(AA[\w-]{30,})",
    )
]
_AUTHORIZATION = re.compile(
    r"""(?i:authorization(?:\\{0,3}["']\]?)?[ ]?[:=,][ ]?b?(?:\\{0,3}["'])?
             (?:bearer|basic|token|digest|negotiate|ntlm|apikey|bot)[ ]
          | \bbearer[ ]) [ ]*+ (?P<value>[\w~+/=.|:-]++)""",
    re.VERBOSE,
)


def find_shapes(text: str) -> Iterator[Span]:
    for shape in _SHAPES:
        for match in shape.finditer(text):
            if not is_placeholder(match[1]):
                yield match.span(1)
    for match in _AUTHORIZATION.finditer(text):
        if not is_prose(value := match["value"].rstrip(".:")):
            yield match.start("value"), match.start("value") + len(value)
    for match in _PRIVATE_KEY.finditer(text):
        # A message may only mention the header, or be cut off before the footer.
        if match["footer"] or _KEY_BODY.match(match["body"]):
            yield match.span()

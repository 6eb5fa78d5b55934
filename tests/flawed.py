"""What the tests of reports for people run: a relu with a choice of flaws, and hostile text."""

import json

from harness import ROOT

FLAWED = ["--plugin", ROOT / "tests" / "pages" / "flawed.c", "--impl", "flawed"]

HOSTILE = [
    "</script><script>alert(1)</script><!-- <img src=x onerror=alert(2)>",
    "` `` ``` | a \\| b **bold** _it_ [link](https://example.org) @everyone #1 &amp; <b>",
    "first\n```\n# heading\n\n    </pre></details>\n" + "`" * 300 + "\n- item",
    "::error::boom\n  ::add-mask::a\n\u00a0::stop-commands::a",
    "a ##[error]b ##vso[task.complete]c ##teamcity[buildProblem]",
    "\x1b[0Ksection_start:1:a\r\x1b[0K \x1b]0;title\x07 \x9b2J \u202eevil\u2066\u200f\u2028::a",
    '\'; touch planted; $(touch planted) `touch planted` "!" ../../planted',
]


def hostile_spec(flaw):
    """A case for each hostile text, which stands wherever a spec or a kernel can put text."""
    cases = [
        {
            "name": text,
            "description": text,
            "link": "javascript:alert(3)",
            "tags": [text],
            "matrix": {"words": [text], "n": [16, 24]},
            "inputs": {"x": {"shape": ["$n"]}},
            "options": {"flaw": flaw, "words": "$words"},
        }
        for text in HOSTILE
    ]
    return json.dumps({"op": "relu", "cases": cases}, indent=1)

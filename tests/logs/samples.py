"""Model-written logs, one per format, with their failures as (class, message, location)."""

from textwrap import dedent

from forewarn.explain.deduplication import deduplicate_traces
from forewarn.logs.reader import OutputReader

SAMPLES = {}


def parse_chunks(*chunks):
    reader = OutputReader()
    for chunk in chunks:
        reader.feed_text(chunk)
    reader.finish_stream()
    return reader.get_traces()


def summarize_log(log):
    return [
        (
            trace.error_class,
            trace.message,
            format_location(trace.frames[-1]) if trace.frames else None,
        )
        for trace in deduplicate_traces(parse_chunks(log))
        if not trace.tentative
    ]


def format_location(frame):
    return f"{frame.path}:{frame.line}"


def add_sample(name, log, *expected):
    SAMPLES[name] = dedent(log).lstrip("\n"), list(expected)
    return SAMPLES[name][0]


KILN_FAILURE = (
    "ValueError",
    "the kiln is too hot: 1400 degrees is over the limit",
    "/srv/shop/kiln.py:9",
)
TRACEBACK = add_sample(
    "python",
    """
    Traceback (most recent call last):
      File "/srv/shop/main.py", line 3, in <module>
        glaze(fire(1400))
              ^^^^^^^^^^
      File "/srv/shop/kiln.py", line 9, in fire
        raise ValueError(f"the kiln is too hot: {heat} degrees is over the limit")
    ValueError: the kiln is too hot: 1400 degrees is over the limit
    """,
    KILN_FAILURE,
)
add_sample(
    "loguru",
    """
    2027-03-01 10:00:00.100 | ERROR    | __main__:main:4 - no luck
    Traceback (most recent call last):

    > File "/srv/shop/main.py", line 4, in main
        share(1, 0)
        └ <function share at 0x7f0000001000>

      File "/srv/shop/main.py", line 2, in share
        return pots / shelves
               │      └ 0
               └ 1

    ZeroDivisionError: division by zero
    2027-03-01 10:00:00.200 | INFO     | __main__:main:5 - carrying on
    """,
    ("ZeroDivisionError", "division by zero", "/srv/shop/main.py:2"),
)
add_sample(
    "data loader",
    """
    Traceback (most recent call last):
      File "/srv/shop/train.py", line 7, in <module>
        next(batches)
      File "/env/site-packages/torch/_utils.py", line 700, in reraise
        raise exception
    KeyError: Caught KeyError in DataLoader worker process 0.
    Original Traceback (most recent call last):
      File "/srv/shop/data.py", line 4, in __getitem__
        return row["label"]
    KeyError: 'label'
    """,
    ("KeyError", "'label'", "/srv/shop/data.py:4"),
)
add_sample(
    "crash",
    """
    Fatal Python error: Segmentation fault

    Current thread 0x00007f0000000740 (most recent call first):
      File "/srv/shop/native.py", line 5 in peek
      File "/srv/shop/main.py", line 2 in <module>
    """,
    (None, "Segmentation fault", "/srv/shop/native.py:5"),
)
add_sample(
    "pytest",
    """
    =============================== FAILURES ===============================
    ______________________________ test_fire _______________________________

        def test_fire():
    >       fire(1400)

    test_kiln.py:4:
    _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _
    kiln.py:6: in fire
        check(heat)
    _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _ _

        def check(heat):
    >       assert heat < 1300
    E       assert 1400 < 1300

    kiln.py:2: AssertionError
    ------------------------- Captured stdout call -------------------------
    OSError: this was only printed
    ======================= short test summary info ========================
    FAILED test_kiln.py::test_fire - assert 1400 < 1300
    """,
    ("AssertionError", "assert 1400 < 1300", "kiln.py:2"),
)
add_sample(
    "jupyter",
    """
    ---------------------------------------------------------------------------
    KeyError                                  Traceback (most recent call last)
    Cell In[4], line 1
    ----> 1 price("jug")

    Cell In[3], line 2, in price(name)
          1 def price(name):
    ----> 2     return PRICES[name]

    KeyError: 'jug'
    """,
    ("KeyError", "'jug'", "Cell In[3]:2"),
)
add_sample(
    "older ipython",
    """
    ---------------------------------------------------------------------------
    KeyError                                  Traceback (most recent call last)
    <ipython-input-7-0a1b2c3d4e5f> in <module>
    ----> 1 price("jug")

    ~/shop/prices.py in price(name)
          4 def price(name):
    ----> 5     return PRICES[name]

    KeyError: 'jug'
    """,
    ("KeyError", "'jug'", "~/shop/prices.py:5"),
)
add_sample(
    "syntax error in a cell",
    """
      Cell In[2], line 3
        jugs = = 2
               ^
    SyntaxError: invalid syntax
    """,
    ("SyntaxError", "invalid syntax", "Cell In[2]:3"),
)
add_sample(
    "rich",
    """
    ╭────── Traceback (most recent call last) ──────╮
    │ /srv/shop/main.py:3 in <module>               │
    │                                               │
    │ ❱ 3 fire(1400)                                │
    │                                               │
    │ /srv/shop/a_folder_with_a_very_long_name/kiln │
    │ .py:9 in fire                                 │
    │                                               │
    │ ❱ 9 │   raise ValueError("too hot")           │
    ╰───────────────────────────────────────────────╯
    ValueError: the kiln is far too hot for any glaze
    that we sell
    """,
    (
        "ValueError",
        "the kiln is far too hot for any glaze that we sell",
        "/srv/shop/a_folder_with_a_very_long_name/kiln.py:9",
    ),
)
add_sample(
    "a logger's column",
    """
    [10:00:00] ERROR    no luck                  main.py:5
                        Traceback (most recent
                        call last):
                          File
                        "/srv/shop/ovens/kiln.py
                        ", line 9, in fire
                            check(heat)
                        ValueError: the kiln is
                        too hot
               INFO     carrying on              main.py:6
    """,
    ("ValueError", "the kiln is too hot", "/srv/shop/ovens/kiln.py:9"),
)
add_sample(
    "rust",
    """
    thread 'main' (77) panicked at /u/.cargo/registry/src/x-0a1b/kiln-1.0.0/src/lib.rs:8:5:
    too hot

    try a lower heat
    stack backtrace:
       0: core::panicking::panic_fmt
                 at /rustc/0a1b/library/core/src/panicking.rs:80:14
       1: kiln::fire
                 at /u/.cargo/registry/src/x-0a1b/kiln-1.0.0/src/lib.rs:8:5
       2: shop::main
                 at ./src/main.rs:3:5
    note: Some details are omitted, run with `RUST_BACKTRACE=full` for a verbose backtrace.
    """,
    (
        "panic",
        "too hot\n\ntry a lower heat",
        "/u/.cargo/registry/src/x-0a1b/kiln-1.0.0/src/lib.rs:8",
    ),
)
add_sample(
    "older rust",
    """
    thread 'main' panicked at 'assertion failed: `(left == right)`
      left: `1`,
     right: `2`', src/main.rs:4:5
    note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace
    """,
    ("panic", "assertion failed: `(left == right)`\n  left: `1`,\n right: `2`", "src/main.rs:4"),
)
ANYHOW = add_sample(
    "anyhow",
    """
    Error: cannot open the shop

    Caused by:
        0: cannot light the kiln
        1: no gas left

    Stack backtrace:
       0: anyhow::error::<impl anyhow::Error>::msg
                 at /u/.cargo/registry/src/x-0a1b/anyhow-1.0.0/src/backtrace.rs:27:14
       1: shop::light
                 at ./src/main.rs:9:5
       2: main
    """,
    ("Error", "cannot open the shop", "./src/main.rs:9"),
)
add_sample(
    "an error that holds its backtrace",
    """
    Error: WithBacktrace { inner: Msg("no clay"), backtrace: Backtrace [{ fn: "k::Error::bt", \
file: "/k/src/error.rs", line: 2 }, { fn: "shop::main", file: "./src/main.rs", line: 6 }] }
    """,
    ("Error", 'WithBacktrace { inner: Msg("no clay") }', "./src/main.rs:6"),
)
add_sample(
    "go",
    """
    panic: assignment to entry in nil map [recovered]
    \tpanic: assignment to entry in nil map

    goroutine 7 [running]:
    testing.tRunner.func1()
    \t/usr/local/go/src/testing/testing.go:1634 +0x377
    panic({0x5a, 0x6b})
    \t/usr/local/go/src/runtime/panic.go:770 +0x132
    shop.TestStock(0xc0)
    \t/srv/shop/stock_test.go:8 +0x28
    """,
    ("panic", "assignment to entry in nil map", "/srv/shop/stock_test.go:8"),
)
add_sample(
    "go test",
    """
    === RUN   TestOpen
        shop_test.go:5: only a note
    --- PASS: TestOpen (0.00s)
    === RUN   TestCount
        shop_test.go:11: got 2
            want 3
    --- FAIL: TestCount (0.00s)
    """,
    (None, "got 2\nwant 3", "shop_test.go:11"),
)
JAVA = add_sample(
    "java",
    """
    10:00:00.100 [main] ERROR com.shop.Till - cannot open
    java.lang.IllegalStateException: no float
    \tat com.shop.Till$Drawer.open(Till.java:12) ~[shop.jar:1.0]
    \tat com.shop.Main.main(Main.java:4)
    Caused by: java.io.IOException: locked
    \tat java.base/java.io.File.open(File.java:90)
    \t... 2 more
    """,
    ("java.lang.IllegalStateException", "no float", "com/shop/Till.java:12"),
)
add_sample(
    "node",
    """
    could not serve: RangeError [ERR_OUT_OF_RANGE]: too many jugs
        at order (file:///srv/my%20shop/till.mjs:4:9)
        at async node:internal/main:28:49 {
      code: 'ERR_OUT_OF_RANGE'
    }
    """,
    ("RangeError", "too many jugs", "file:///srv/my%20shop/till.mjs:4"),
)
add_sample(
    "a syntax error in node",
    """
    /srv/shop/till.js:2
    let = = 3
          ^

    SyntaxError: Unexpected token '='
        at wrapSafe (node:internal/modules/cjs/loader:1464:18)
    """,
    ("SyntaxError", "Unexpected token '='", "/srv/shop/till.js:2"),
)
add_sample(
    "node's test runner",
    """
    not ok 1 - counts
      ---
      failureType: 'testCodeFailure'
      error: '1 == 2'
      name: 'AssertionError'
      stack: |-
        TestContext.<anonymous> (/srv/shop/till.test.js:6:20)
        Test.run (node:internal/test_runner/test:796:25)
      ...
    """,
    ("AssertionError", "1 == 2", "/srv/shop/till.test.js:6"),
)
add_sample(
    "jest",
    """
    FAIL ./till.test.js
      ● counts

        expect(received).toBe(expected)

        > 5 |  expect(1).toBe(2)
            |            ^

          at Object.toBe (till.test.js:5:12)
    """,
    (None, "expect(received).toBe(expected)", "till.test.js:5"),
)
add_sample(
    "a value thrown in node",
    """
    /srv/shop/till.js:1
    throw "no float"
    ^
    no float
    (Use `node --trace-uncaught ...` to show where the exception was thrown)
    """,
    (None, "no float", "/srv/shop/till.js:1"),
)
add_sample(
    "a group in rich",
    """
    ╭──── Traceback (most recent call last) ────╮
    │ /srv/shop/main.py:4 in <module>           │
    ╰───────────────────────────────────────────╯
    ExceptionGroup: pots (1 sub-exception)

    ╭──────────── Sub-exception #1 ─────────────╮
    │ ╭── Traceback (most recent call last) ──╮ │
    │ │ /srv/shop/kiln.py:9 in fire           │ │
    │ ╰───────────────────────────────────────╯ │
    │ OSError: no gas                           │
    ╰───────────────────────────────────────────╯
    """,
    ("ExceptionGroup", "pots (1 sub-exception)", "/srv/shop/main.py:4"),
)
add_sample(
    "indented by a tab",
    """
    2027-03-01T10:00:00+0000 [shop#critical] no firing
    \tTraceback (most recent call last):
    \t  File "/srv/shop/kiln.py", line 9, in fire
    \t    light()
    \tbuiltins.OSError: no gas
    """,
    ("builtins.OSError", "no gas", "/srv/shop/kiln.py:9"),
)
add_sample(
    "with variables",
    """
    Traceback with variables (most recent call last):
      File "/srv/shop/kiln.py", line 9, in fire
        light(gas)
          gas = 0
    builtins.OSError: no gas
    """,
    ("builtins.OSError", "no gas", "/srv/shop/kiln.py:9"),
)
add_sample(
    "a go test that hangs",
    """
    panic: test timed out after 1s

    goroutine 17 [running]:
    testing.(*M).startAlarm.func1()
    \t/usr/local/go/src/testing/testing.go:2802 +0x354

    goroutine 6 [sleep]:
    example.com/shop.TestKiln(0x33a275b58248?)
    \t/srv/shop/kiln_test.go:4 +0x1d
    """,
    ("panic", "test timed out after 1s", "/srv/shop/kiln_test.go:4"),
)
add_sample(
    "a panic that cannot unwind",
    """
    thread 'main' panicked at src/kiln.rs:2:2:
    the kiln is still hot

    thread 'main' panicked at library/core/src/panicking.rs:233:5:
    panic in a destructor during cleanup
    """,
    ("panic", "the kiln is still hot", "src/kiln.rs:2"),
)
add_sample(
    "rust out of memory",
    """
    memory allocation of 4096 bytes failed
    stack backtrace:
       0: shop::stock
                 at ./src/main.rs:7:33
    """,
    (None, "memory allocation of 4096 bytes failed", "./src/main.rs:7"),
)
add_sample(
    "jasmine",
    """
    1) counts jugs
      Message:
        Expected 1 to be 2.
      Stack:
            at <Jasmine>
            at UserContext.<anonymous> (/srv/shop/till.spec.js:5:12)
    """,
    (None, "Expected 1 to be 2.", "/srv/shop/till.spec.js:5"),
)
add_sample(
    "bare",
    """
    opening the shop
    RuntimeError: the kiln is out
    2027-03-01 10:00:00 ERROR till: cannot add up: OverflowError: too many jugs
    """,
    ("RuntimeError", "the kiln is out", None),
    ("OverflowError", "too many jugs", None),
)

"""Values of every CQL type: a CQL literal, which is also the input's text unless that is given beside it."""

USER_TYPES = [
    'CREATE TYPE point (x int, "Y" text, tags frozen<set<text>>)',
    "CREATE TYPE shape (name text, corners frozen<list<frozen<point>>>)",
]


def text(*values):
    return [(value, "'" + value.replace("'", "''") + "'") for value in values]


def same(*literals):
    return [(literal, literal) for literal in map(str, literals)]


UUIDS = [
    "00000001-0000-1000-8000-000000000000",
    "00000000-0001-1000-8000-000000000000",
    "ffffffff-0000-1001-8000-000000000000",
    "00000001-0000-1000-7f00-000000000000",
    "00000001-0000-1000-80ff-000000000000",
    "00000001-0000-1000-8001-000000000080",
]

# Those that can be in a primary key.
KEYABLE = {
    "ascii": text("a", "", "ab", "B", "it's"),
    "text": text("a", "", "a\0", "a\0b", "é", "日本語", "😀", "z" * 300, " padded "),
    "blob": same("0x00", "0x", "0x0000", "0xff", "0x80", "0x7f00ff", "0x" + "e9" * 31),
    "boolean": same("true", "false"),
    "tinyint": same(1, 0, -1, 127, -128),
    "smallint": same(1, 0, -1, 32767, -32768),
    "int": same(1, 0, -1, 2**31 - 1, -(2**31)),
    "bigint": same(1, 0, -1, 2**63 - 1, -(2**63)),
    "varint": same(1, 0, -1, 127, 128, -128, -129, 10**100, -(10**100)),
    "float": same(1.5, 0.0, -0.0, -2.25, 0.1, "3.4e38", "NaN", "Infinity", "-Infinity"),
    "double": same(1.5, 0.0, -0.0, -2.25, 0.1, "1e308", "4.9e-324", "NaN", "Infinity", "-Infinity"),
    "decimal": same("1.50", 0, "-1.5", "-1.51", "0.001", 15, "1E+30", "-12345678901234567890123456789.0123"),
    "date": text("2027-01-04", "1970-01-01", "1969-12-31", "0001-01-01", "9999-12-31"),
    "time": text("08:12:54.123", "00:00:00", "23:59:59.999999999"),
    "timestamp": text("2027-01-04T10:00:00.123Z", "1969-12-31 23:59:59.999+0000", "2027-01-04 10:00:00+0530")
    + same(0, 1798761600000),
    "inet": text("10.0.0.1", "200.1.1.1", "::1", "2001:db8::ff00:42:8329"),
    "uuid": same(*UUIDS, "00000000-0000-4000-8000-000000000000", "f0000000-0000-4000-8000-000000000000"),
    "timeuuid": same(*UUIDS),
    "frozen<list<int>>": same("[1, 2]", "[]", "[1]", "[-1, 5]", "[1, 2, 0]"),
    "frozen<set<text>>": same("{'b', 'a', 'b'}", "{}", "{'a'}", "{'', 'é'}"),
    "frozen<map<int, text>>": [*same("{2: 'b', -1: 'a'}", "{-1: 'b'}"), ('{"3": "x"}', "{3: 'x'}")],
    "tuple<int, text>": same("(1, 'a')", "(null, 'a')", "(1, null)", "(-1, '')"),
    "frozen<point>": [
        ('{"x": 1, "Y": "a", "tags": ["q", "p"]}', """{x: 1, "Y": 'a', tags: {'q', 'p'}}"""),
        *same("{x: -1}", "{tags: {'a'}}"),
    ],
    "vector<float, 2>": same("[1.5, -2.0]", "[-1.5, 0.0]", "[1.5, 3.0]"),
}

EVERY = {
    **KEYABLE,
    "duration": same("1y2mo3w4d5h6m7s8ms9us1ns", "-1h30m", "P1DT2H", "0s"),
    "list<text>": [*same("['b', 'a', 'b', '']", "[]"), ('["x\\"y"]', """['x"y']""")],
    "list<int>": same(list(range(300, 0, -1))),
    "set<int>": same("{3, -1, 2}", "{}"),
    "set<uuid>": same("{" + ", ".join(UUIDS) + "}"),
    "set<frozen<set<varint>>>": same("{{128, -129}, {1}, {}}"),
    "map<text, double>": same("{'b': 1.5, 'a': -0.5, '': 0.0}"),
    "map<timeuuid, frozen<list<text>>>": same("{" + ", ".join(f"{key}: ['a']" for key in UUIDS) + "}"),
    "map<decimal, tuple<int, list<int>>>": same("{1.5: (1, [2]), -10: (null, [])}"),
    "point": same("{x: 1, tags: {'b', 'a'}}", "{tags: {}}"),
    "frozen<shape>": same("{name: 'box', corners: [{x: 1}, {x: 2, tags: {'t'}}]}"),
    "vector<text, 2>": same("['a', 'bcd']"),
}

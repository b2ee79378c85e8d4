from forewarn.base.positions import LineIndex, from_units


def test_byte_span_agrees_with_from_units_at_every_offset():
    line = "aé€😀\ud800b"
    index = LineIndex(f"first\r\n{line}\n")
    for offset in range(16):
        span = index.convert_byte_span(2, offset, 1, offset)
        assert span.column == from_units(line, offset, "utf-8")
        assert span.end_column == from_units("first", offset, "utf-8")


def test_line_is_not_copied_for_each_request():
    index = LineIndex("values = [1, 2, 3]\n")
    assert index.get_line(1) is index.get_line(1)

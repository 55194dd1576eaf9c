import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spovt_model.io import read_cloud
from spovt_model.io import text as text_module

POINTS = [[1.5, -2.25, 3.0], [4.125, 5.5, -6.75], [7.5, 8.0, 9.25]]
ROWS = "1.5 -2.25 3.0\n4.125 5.5 -6.75\n7.5 8.0 9.25\n"
CSV = ROWS.replace(" ", ",")
GERMAN = ROWS.replace(" ", ";").replace(".", ",")


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")

    def read(content, name="cloud.txt", columns=()):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_cloud(folder / name, columns)

    return read


def with_columns(before="", after=""):
    rows = CSV.splitlines()
    return "".join(f"{before.format(n)}{row}{after.format(n)}\n" for n, row in enumerate(rows))


SAVED = {
    "plain": ROWS,
    "title": "Scan 12 of 2024 03 05\n" + ROWS,
    "title with as many words as columns": "Scan 12 2024\n" + ROWS,
    "title that mentions the axes": "Columns are x y z\n" + ROWS,
    "title above a header": "Chair, lab 3\n\nx,y,z\n" + CSV,
    "CloudCompare": "//X,Y,Z\n3\n" + CSV,
    "CloudCompare with spaces": "//X Y Z\n3\n" + ROWS,
    "PTS of two scans": "1\n" + ROWS.replace("\n", "\n2\n", 1),
    "tabs": "X\tY\tZ\n" + ROWS.replace(" ", "\t"),
    "decimal commas": "x;y;z\n" + GERMAN,
    "decimal commas and spaces": ROWS.replace(".", ","),
    "quoted decimal commas": "".join(f'"{r}"\n'.replace(";", '","') for r in GERMAN.split()),
    "Excel": "\ufeffsep=;\r\nX;Y;Z;\r\n" + GERMAN.replace("\n", ";\r\n") + ";;;\r\n",
    "blank rows": "\n\n" + ROWS.replace("\n", "\n \n"),
    "old Mac": ROWS.replace("\n", "\r"),
    "aligned": ROWS.replace(" ", "    ").replace("\n", " \n  "),
    "comments": "# x y z\n" + ROWS + "# end\n",
    "joined files": "x,y,z\n" + CSV.replace("\n", "\nx,y,z\n", 1),
    "pandas": ",0,1,2\n" + with_columns("{},"),
    "numbered points": with_columns("{},"),
    "named points": with_columns("P{},", ",kerb"),
    "other order": "id,Z,Y,X\n1,3,-2.25,1.5\n2,-6.75,5.5,4.125\n3,9.25,8,7.5\n",
    "survey": "Northing,Easting,Elevation\n-2.25,1.5,3\n5.5,4.125,-6.75\n8,7.5,9.25\n",
    "ParaView": '"normal_x","Points:0","Points:1","Points:2"\n' + with_columns("0.{},"),
    "Latin-1 title": "Stuhl am Fenster, grün\n".encode("latin-1") + ROWS.encode(),
}


@pytest.mark.parametrize("form", SAVED)
def test_files_as_people_save_them(read, form):
    assert read(SAVED[form]).points.tolist() == POINTS


@pytest.mark.parametrize("name", ["A.XYZ", "a.Pts", "a.CSV", "a.asc", "a.tsv"])
def test_extensions_in_any_case(read, name):
    assert read(ROWS, name).points.tolist() == POINTS


def test_header_gives_fields_and_unit(read):
    cloud = read("X (mm),Y (mm),Z (mm),Label\n" + with_columns(after=",{}"))
    assert cloud.unit == "mm"
    assert cloud.fields[cloud.find("label")].tolist() == [0, 1, 2]


def test_columns_option_outranks_the_header(read):
    cloud = read("a,b,c,d\n" + with_columns("{},"), columns=("part", "x", "y", "z"))
    assert cloud.points.tolist() == POINTS
    assert cloud.fields["part"].tolist() == [0, 1, 2]


def test_an_empty_cell_does_not_shift_its_row(read):
    points = read("1.5,,3.5\n" + CSV).points
    np.testing.assert_array_equal(points, [[1.5, np.nan, 3.5], *POINTS])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "it is empty"),
        ("x,y,z\n", "no line has three"),
        (ROWS.encode("utf-16"), "UTF-8"),
        (ROWS + "1.0 2.", "line 4 has 2 values"),
        (ROWS + "1 2 3 4\n", "line 4 has 4 values"),
        ("x y z\n\n" + ROWS + "1.0 oops 2.0\n", "line 6 has 'oops'"),
        ("oops,1.5,2.5\n" + CSV, "line 1 has 'oops'"),
        ("x,y,z\n" + CSV.replace(".", ","), "decimal commas"),
        ("1,234.5\t2,345.5\t3.5\t1\t2\t3\n" * 3, "thousands separators"),
        ("time,a,b,c\n" + with_columns("0.{},"), "--columns"),
        ("x y intensity\n" + ROWS, "do not include x, y and z"),
        ("1,234\t987\t-2,001\n1,240\t1,002\t55\n", "'1,234' may be a fraction"),
        ("x,x,y,z\n" + with_columns("0.{},"), "2 columns for x"),
        ("x_mm,y_mm,z_m\n" + CSV, "different units"),
    ],
)
def test_what_is_unclear_gets_its_cause(read, content, cause):
    with pytest.raises(ValueError, match=r"cloud\.txt: .*" + cause):
        read(content)


def test_too_many_lines_are_refused_before_parsing(read, monkeypatch):
    monkeypatch.setattr(text_module, "_common_layout", None)
    with pytest.raises(ValueError, match="more than the limit"):
        read(b"\n" * 10_001_000)


@given(
    rows=st.lists(st.tuples(*[st.integers(-(10**10), 10**10)] * 3), min_size=1, max_size=8),
    marks=st.sampled_from([" .", "\t.", ",.", ";.", "|.", ";,", "\t,", " ,"]),
    ending=st.sampled_from(["\n", "\r\n", "\n\n"]),
    start=st.sampled_from(["", "\ufeff", "My scan\n", "# note\n", "{header}\n", "//{header}\n7\n"]),
)
def test_any_dialect_reads_back_exactly(read, rows, marks, ending, start):
    points, (separator, decimal) = np.array(rows) / 1000, marks
    lines = [separator.join(f"{v:.3f}".replace(".", decimal) for v in row) for row in points]
    content = start.format(header=separator.join("XYZ")) + ending.join(lines)
    np.testing.assert_array_equal(read(content).points, points)


@settings(max_examples=300)
@given(st.lists(st.sampled_from([*'012.,; \t\n\n"#-e\0', "x y z\n", "x,y,z", CSV, ROWS, "nan"])))
def test_any_text_gives_points_or_a_message(read, pieces):
    try:
        outcome = read("".join(pieces)).points.shape[1]
    except ValueError as error:
        outcome = "cloud.txt: " in str(error) and 3
    assert outcome == 3

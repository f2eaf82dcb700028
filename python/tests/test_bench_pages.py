import pytest
from pages import splice, table

PAGE = "Before.\n<!-- table: a -->\nold a\n<!-- end -->\nBetween.\n<!-- table: a-b --><!-- end -->\nAfter.\n"


def test_splicing_changes_one_table_and_can_be_repeated(tmp_path):
    page = tmp_path / "page.md"
    page.write_text(PAGE)
    for _ in range(2):
        splice(page, "a", table(["x", "y"], [["1", r"\1"]]))
        assert page.read_text() == PAGE.replace("old a", "\n| x | y |\n|---|---|\n| 1 | \\1 |\n")
    assert list(tmp_path.iterdir()) == [page]


@pytest.mark.parametrize(
    "text",
    [PAGE.replace("table: a ", "table: c "), PAGE.replace("old a\n<!-- end -->", ""), PAGE + PAGE],
    ids=["missing", "unclosed", "twice"],
)
def test_a_page_without_one_place_for_the_table_is_left_alone(tmp_path, text):
    page = tmp_path / "page.md"
    page.write_text(text)
    with pytest.raises(ValueError, match="needs one <!-- table: a -->"):
        splice(page, "a", "new")
    assert page.read_text() == text


def test_an_empty_table_is_refused():
    with pytest.raises(ValueError, match="no rows"):
        table(["x"], [])

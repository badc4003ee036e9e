import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.dump_builder import save
from wikidump.errors import WikidumpError
from wikidump.lists.pages import PAGE_COLUMNS, require_wiki_column
from wikidump.lists.user_list import UserList, describe_matches, require_matches
from wikidump.lists.values import parse_integer, parse_qid

URL = "https://en.wikipedia.org"


def list_page_ids(finder, user_list):
    return list(map(finder.find_page_ids(user_list).get, user_list.line_numbers))


def read_text_list(directory, text):
    content = text if isinstance(text, bytes) else text.encode()
    return UserList("--pages", save(directory / "list.txt", content), PAGE_COLUMNS)


@pytest.mark.parametrize(
    ("text", "page_ids"),
    [
        ("rome\n\n# a comment\n C++ \nNowhere", [1, 6, None]),
        ("\ufeffRome\r\nE\u0301te\u0301\r\n", [1, 1234]),
        ("Rome\rC++\r", [1, 6]),
        ("Rome,,\n,,\nC++,,", [1, 6]),
        ('[[Rome|the city]]\n"Page, Arizona"\nRome#History', [1, 2, 1]),
        ('"Heroes"\nHeroes\n"Rome"\n"Weird Al" Yankovic\n"Rome\nC++', [8, 9, 1, 11, None, 6]),
        (f"{URL}/wiki/%C3%89t%C3%A9\nen.m.wikipedia.org/wiki/C++", [1234, 6]),
        (f"{URL}/w/index.php?title=C%2B%2B&action=edit", [6]),
        (f"{URL}/wiki?curid=1984\n{URL}/w/index.php?oldid=9001", [1984, 1]),
        ("https://de.wikipedia.org/wiki/Rome\nhttps://mirror.example/wiki/Rome", [None, 1]),
        ("Talk:Rome\nfr:Rome\nen:Rome\nRoma", [None, None, 1, None]),
        ("Page, Arizona\nRome\nTitle", [2, 1, 4]),
        ("Page, Arizona\nRome, Georgia", [2, None]),
        ("Wiki\nRome", [3, 1]),
        ("Title\nRome", [1]),
        ("Rome\nPage ID\nC++", [1, None, 6]),
        (f"Rome\n6\n9003\n2001\n{URL}/wiki/Ode", [1, 6, 3, 10, 1984]),
        ("Rome\n1984\n2001", [1, 5, 10]),
        ("1\n6\n1984\n2001", [1, 6, 1984, None]),
        ("1\n1,234\n7", [1, 1234, None]),
        ("page_title\n1984", [5]),
        ("My pages\n\nPage ID\n1984.0", [1984]),
        ("id,page_id\n1,6", [6]),
        ('views,title\n5,"Page, Arizona"', [2]),
        ("My pages\n\nWiki;Title\nenwiki;Rome\ndewiki;Rome\n;C++\n;\nen;Ode", [1, None, 6, 1984]),
        ("page_id\tpage_title\n6\tRome\n\tRome\npage_id\tpage_title\n", [6, 1]),
        ('title\tnote\nRome\t"big\nC++\tx\n"Heroes"\ty"\n', [1, 6, 8]),
        ('"title"\t"note"\n"Heroes"\t"a"\n', [9]),
        ('title,note\nRome,"two\nlines"\nC++,x', [1, 6]),
        ('title,note\nRome,"a, b\nc"\nC++,x', [1, 6]),
        ("My pages\n\ntitle\tviews\nRome\t5", [1]),
        ("sep=;\ntitle;views\nRome;5", [1]),
        ("page_namespace,page_title\n14,Rome\n0,Rome\n,Ode\n-1,Ode", [None, 1, 1984, None]),
        ("title,namespace\nRome,Category\nRome,(Main)", [None, 1]),
    ],
)
def test_text_list_resolves_to_page_ids(tmp_path, finder, text, page_ids):
    assert list_page_ids(finder, read_text_list(tmp_path, text)) == page_ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (" \n", "is empty"),
        ("page_id\n", "is empty"),
        ("Rome".encode("utf-16"), "neither Parquet nor UTF-8"),
        ("1984", "line 1: .* as page_id and as page_title"),
        ("Rome\n6\n1984", "line 3: .* as page_id and as page_title"),
        ("page_id\n1\n1.5", "line 3: '1.5' is not a non-negative integer"),
        ("Rome\n<b>", "line 2: '<b>' is not a page title"),
        ("Rome\nhttps://[x", r"line 2: 'https://\[x' is not a valid URL"),
        ("url,note\nhttps:///wiki/Rome,x", "line 2: .* is not a valid URL"),
        (f"{URL}/wiki?curid=x", "line 1: .* is not a non-negative integer"),
        ("enwiki,Rome", "line 1: .* has several columns"),
        ("page_id,title\n2,Page, Arizona", "line 2: .*expected 2 values, got 3"),
        ('title,note\nC++,x\nRome,"big\nOde,y\n', "line 3: invalid row"),
        ('title,note\nRome,"big\nOde,12"\n', "line 2: .*spans several rows"),
        ("wiki,title\nmy wiki,Rome", "line 2: 'my wiki' is not a wiki"),
        ("ns,title\nNonsense,Rome", "line 2: 'Nonsense' is not a namespace"),
        ("wiki,views\nenwiki,5", "has none of the columns"),
    ],
)
def test_invalid_list_error_names_the_file_and_the_cause(tmp_path, finder, text, message):
    with pytest.raises(WikidumpError, match=rf"list\.txt.*{message}"):
        finder.find_page_ids(read_text_list(tmp_path, text))


def test_parquet_files_and_directories(tmp_path, finder):
    rows = pa.table({"wiki_db": ["dewiki", "enwiki", "enwiki"], "page_id": [1.0, 6.0, None]})
    pq.write_table(rows, tmp_path / "list")
    pq.write_to_dataset(rows, tmp_path / "table", partition_cols=["wiki_db"])
    [part] = (tmp_path / "table/wiki_db=dewiki").iterdir()
    expected = {
        "list": [None, 6, None],
        "table": [None, 6, None],
        part.parent: [None],
        part: [None],
    }
    for name, page_ids in expected.items():
        assert (
            list_page_ids(finder, UserList("--pages", str(tmp_path / name), PAGE_COLUMNS))
            == page_ids
        )


def test_invalid_parquet_is_rejected(tmp_path):
    pq.write_table(pa.table({"page_id": [[1, 2]]}), tmp_path / "a.parquet")
    with pytest.raises(WikidumpError, match="the column page_id has the type list"):
        UserList("--pages", str(tmp_path), PAGE_COLUMNS)
    pq.write_table(pa.table({"page_title": ["Rome"]}), tmp_path / "b.parquet")
    with pytest.raises(WikidumpError, match="have different columns"):
        UserList("--pages", str(tmp_path), PAGE_COLUMNS)
    save(tmp_path / "c.csv", b"page_id\n1")
    with pytest.raises(WikidumpError, match=r"c\.csv.*a directory of Parquet files only"):
        UserList("--pages", str(tmp_path), PAGE_COLUMNS)


def test_ids_require_a_wiki_column(tmp_path):
    for text in "wiki,page_id\nenwiki,1", "Rome", "page_title\n1984":
        require_wiki_column(read_text_list(tmp_path, text), ["enwiki", "frwiki"])
    for text in "1\n2", "page_id\n1", "Rome\n6":
        require_wiki_column(read_text_list(tmp_path, text), ["enwiki"])
        with pytest.raises(WikidumpError, match="any of enwiki, frwiki"):
            require_wiki_column(read_text_list(tmp_path, text), ["enwiki", "frwiki"])


def test_match_counts_exclude_other_wikis(tmp_path):
    user_list = read_text_list(tmp_path, "wiki,title\nenwiki,A\ndewiki,B\nenwiki,C\n")
    english, german, french = (
        user_list.count_matches(wiki, {n: n == 2 for n in user_list.select_lines(wiki)})
        for wiki in ("enwiki", "dewiki", "frwiki")
    )
    assert describe_matches(english).endswith(
        "list.txt: 1 of 2 lines matched; first unmatched: line 4; 1 more for other wikis"
    )
    require_matches([german, english])
    with pytest.raises(WikidumpError, match=r"no line matched in dewiki, frwiki\."):
        require_matches([german, french])
    with pytest.raises(WikidumpError, match="every line is for another wiki"):
        require_matches([french])


def test_integer_and_qid_formats():
    assert set(map(parse_integer, ["1234", "1,234", "1.234", "1 234", "1234.0"])) == {1234}
    assert set(map(parse_qid, ["Q42", "q42", "42", "wd:Q42", "http://x.org/Q42"])) == {"Q42"}
    with pytest.raises(ValueError, match="not a QID"):
        parse_qid("P31")

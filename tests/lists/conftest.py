import pytest

from tests.browse.tables import publish_table
from wikidump.lists.pages import PageFinder
from wikidump.site.site import Site
from wikidump.store.warehouse import Warehouse

TITLES = {1: "Rome", 2: "Page,_Arizona", 3: "Wiki", 4: "Title", 5: "1984", 6: "C++", 1234: "Été"}
TITLES |= {1984: "Ode", 8: '"Heroes"', 9: "Heroes", 10: "2001", 11: '"Weird_Al"_Yankovic'}


@pytest.fixture(scope="session")
def finder(tmp_path_factory):
    """A page's revision id is 9000 more than its page id."""
    out = tmp_path_factory.mktemp("lists")
    pages = [(page_id, 0, title, 0) for page_id, title in TITLES.items()]
    pages += [(7, 1, "Rome", 0), (12, 0, "Roma", 1)]
    columns = "page_id", "page_namespace", "page_title", "page_is_redirect", "page_latest"
    rows = [dict(zip(columns, (*page, 9000 + page[0]), strict=True)) for page in pages]
    table = publish_table(out, "sql_page", rows)
    return PageFinder(Warehouse(out), [table], Site.from_wiki_name("enwiki"))

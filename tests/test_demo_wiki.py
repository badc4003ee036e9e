import bz2
import gzip

import mwparserfromhell
from lxml import etree

from scripts.demo_wiki.build import read_pages, write_dump_files
from wikidump.demo_wiki import DIRECTORY, FEATURED


def unpacked(directory):
    codecs = {".bz2": bz2, ".gz": gzip}
    return {
        path.name: codecs[path.suffix].decompress(path.read_bytes()) for path in directory.iterdir()
    }


def test_the_committed_files_equal_a_fresh_build(tmp_path):
    write_dump_files(tmp_path)
    assert unpacked(DIRECTORY) == unpacked(tmp_path), "run scripts/demo_wiki/build.py"


def test_the_xml_holds_the_text_of_every_page():
    root = etree.fromstring(
        unpacked(DIRECTORY)["demowiki-20260101-pages-articles-multistream.xml.bz2"]
    )
    texts = {
        page.findtext("{*}title"): page.findtext("{*}revision/{*}text")
        for page in root.iterfind("{*}page")
    }
    assert list(texts.items()) == [(page.title, page.text) for page in read_pages()]
    assert FEATURED in texts


def test_every_redirect_is_linked_and_leads_to_an_article():
    pages = list(read_pages())
    articles = {page.title for page in pages if not page.redirect}
    targets = {
        str(link.title)
        for page in pages
        for link in mwparserfromhell.parse(page.text).filter_wikilinks()
    }
    linked = {target[0].upper() + target[1:] for target in targets}
    redirects = {page.title: page.redirect["title"] for page in pages if page.redirect}
    assert redirects
    assert set(redirects) <= linked
    assert set(redirects.values()) <= articles

import subprocess
import sys

import pytest

import wikidump
from wikidump.demo_wiki import DIRECTORY


def test_the_callers_session_keeps_its_settings(spark, tmp_path):
    mine = spark.newSession()
    mine.conf.set("spark.sql.shuffle.partitions", "7")
    mine.conf.set("spark.sql.session.timeZone", "Asia/Tokyo")
    before = mine.conf.getAll
    result = wikidump.run(DIRECTORY, tmp_path, spark=mine, length_filter=200)
    topics = wikidump.table(tmp_path, "section_topics", spark=mine, wikis="demowiki")
    assert topics.sparkSession is mine
    assert topics.where("wiki_db = 'demowiki'").count() == result["section_topics"].count() > 100
    assert mine.conf.getAll == before
    assert wikidump.show(tmp_path, "mars")[0].sections
    assert wikidump.show_topic(tmp_path, "Gravity")
    assert wikidump.report(tmp_path).endswith("report.html")
    with pytest.raises(wikidump.WikidumpError, match="no `text` table"):
        wikidump.table(tmp_path, "text")


@pytest.mark.parametrize(
    "options", [{"lenght_filter": 1}, {"length_filter": -1}, {"no_lead": "no"}]
)
def test_a_wrong_option_is_a_usage_error(tmp_path, options):
    with pytest.raises(wikidump.UsageError):
        wikidump.topics(tmp_path, **options)


def test_the_wikitext_functions_need_no_spark():
    program = """
import sys, wikidump
text = "A [[cat]]s.\\n==B==\\n[[Bild:x.jpg|[[hund]]]]"
sections, links = wikidump.sections(text, "dewiki"), wikidump.links(text, "dewiki")
assert [(s.title, s.links) for s in sections] == [(None, ["Cat"]), ("B", ["Hund"])]
assert [(link.label, link.place) for link in links] == [("cats", "prose"), ("hund", "caption")]
assert wikidump.plain_text(text, "dewiki") == "A cats."
assert wikidump.normalize_title("category: new  york#x") == "Category:New_york"
assert wikidump.normalize_title("a|b") is None
assert "pyspark" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_every_public_name_is_there():
    assert all(getattr(wikidump, name) for name in wikidump.__all__)

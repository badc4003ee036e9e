import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from wikidump.site.variants import get_script_normalizer


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [
        ("zh", "中華人民共和國", "中华人民共和国"),
        ("zh", "臺灣", "台湾"),
        ("zh", "乾隆帝的頭髮", "乾隆帝的头发"),
        ("zh", "著名_(看著)", "著名_(看着)"),
        ("zh", "為什麼", "为什么"),
        ("zh-Hant", "裡面", "裏面"),
        ("gan", "江西話", "江西话"),
        ("wuu", "吳語", "吴语"),
        ("sr", "Београд", "Beograd"),
        ("sr", "Љубљана", "Ljubljana"),
        ("sr", "ЉУБЉАНА", "LJUBLJANA"),
        ("sr-Latn", "ЏЕЗ_и_Његош", "DŽEZ_i_Njegoš"),
        ("sh", "Инјекција", "Injekcija"),
    ],
)
def test_spellings_share_a_key(language, one, other):
    fold = get_script_normalizer(language)
    assert fold(one) == fold(other)


@pytest.mark.parametrize(
    ("language", "one", "other"),
    [("zh", "中国", "美国"), ("zh", "AIDS", "Aids"), ("sr", "Чело", "Celo"), ("sr", "САД", "Sad")],
)
def test_different_titles_keep_different_keys(language, one, other):
    fold = get_script_normalizer(language)
    assert fold(one) != fold(other)


@pytest.mark.parametrize("language", ["en", "ja", "ru", "yue", "zh-classical", "hr", ""])
def test_other_languages_are_not_folded(language):
    assert get_script_normalizer(language) is None


def test_every_common_ideograph_folds_to_one_settled_character():
    ideographs = "".join(map(chr, range(0x4E00, 0xA000)))
    fold = get_script_normalizer("zh")
    key = fold(ideographs)
    assert key != ideographs
    assert len(key) == len(ideographs)
    assert fold(key) == key


@given(st.text() | st.text("LJljNnDŽžЉЊЏЛЈНДЖ"), st.sampled_from(["zh", "sr"]))
def test_folding_twice_changes_nothing(title, language):
    fold = get_script_normalizer(language)
    assert fold(fold(title)) == fold(title)


def test_directory_can_be_sent_to_a_worker():
    fold = get_script_normalizer("zh")
    fold("國")
    assert pickle.loads(pickle.dumps(fold))("國") == "国"

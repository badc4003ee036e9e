import re

import pyarrow as pa
import pyarrow.compute as pc
import pytest

from wikidump.site.dates import get_date_or_number_pattern
from wikidump.site.facts import get_language_prefixes

# Language: titles that are filtered, titles that are kept.
CASES = {
    "en": (
        "1984 0 −1 1,000,000 3_May May_3 May_1984 May_3,_1984 1980s 1900s_(decade) 44_BC AD_1 "
        "20th_century 2nd_millennium_BC 7_(number) May Monday",
        "1984_(novel) May_(film) 007 Apollo_11 May_32 1984_in_film 20th_Century_Fox 50S 9/11 3.14 "
        "2000_AD Theresa_May X Mars",
    ),
    "de": ("3._Mai 1980er 44_v._Chr. 20._Jahrhundert Mai_1984 Januar", "1._FC_Köln Mai_3"),
    "fr": (
        "1er_mai 3_mars Années_1980 XXe_siècle Ier_siècle_av._J.-C. -44 Avril",
        "Mars Mars_3 Mars_96 Louis_XIV",
    ),
    "es": ("9_de_julio Mayo_de_1984 Años_1980 Siglo_XX 44_a._C.", "9_de_Julio Siglo_de_Oro"),
    "ca": ("3_de_maig 3_d'abril Segle_XX Dècada_del_1980", "Maig_francès"),
    "it": ("1º_luglio Anni_1910 VIII_secolo_a.C.", "Anni_di_piombo 0532"),
    "fur": ("19_di_Zenâr 1227_p.d.C. 10_(numar)", "Luîs_XIV"),
    "ru": ("1984_год 3_мая Май_1984_года 1980-е_годы XX_век 44_год_до_н._э. Март", "Марта Ту-154"),
    "uk": ("25_квітня 1890-ті IV_століття 1047_до_н._е.", "1893_в_кіно"),
    "tr": ("3_Mayıs 1980'ler MÖ_44 20._yüzyıl", "Pazar"),
    "vi": ("13_tháng_10 Tháng_2_năm_2004 Thế_kỷ_9 206_TCN Tháng_Tư", "Quận_8"),
    "ja": ("1984年 5月3日 5月 1984年5月 紀元前5世紀 1990年代", "1984年_(小説) 1984年の映画 13月"),
    "zh-Hans": ("1984年 前44年 5月3日 20世纪 20世紀", "五月天"),
    "ko": ("1984년 5월_3일 기원전_1세기 1980년대", "1984년_하계_올림픽"),
    "fa": ("۱۹۸۴_(میلادی) ۳_مه ۳_خرداد دهه_۱۹۸۰_(میلادی)", "۰۰۷ ۱۹۸۴_(رمان)"),
    "bn": ("১৯৮৪ ৩_মে ১৯৮০-এর_দশক", "০০৭"),
    "he": ("3_במאי המאה_ה-20", "במאי"),
    "nap": ("1984 3_abbrile", "Abbrile"),  # months from MediaWiki alone
    "xx": ("1984 3_May", "May 1980s"),
}


@pytest.mark.parametrize("language", CASES)
def test_titles(language):
    filtered, kept = map(str.split, CASES[language])
    assert (
        list(filter(re.compile(get_date_or_number_pattern(language)).fullmatch, filtered + kept))
        == filtered
    )


@pytest.mark.parametrize("language", CASES)
def test_re2_reads_the_pattern_alike(language):
    filtered, kept = map(str.split, CASES[language])
    titles = pa.array(filtered + kept)
    matches = pc.match_substring_regex(titles, f"^{get_date_or_number_pattern(language)}$")
    assert titles.filter(matches).to_pylist() == filtered


def test_every_language_has_a_portable_pattern():
    for language in get_language_prefixes():
        pattern = get_date_or_number_pattern(language)
        # Lookaround, flags and class shorthands differ between engines; \{ is a mistyped field.
        assert not re.search(r"(?<!\\)\(\?[^:]|\\[\w{}]", pattern), language
        titles = ["1984", "", "007", "Apollo_11", "1984_(novel)", "X", "1-2", "M05"]
        assert list(filter(re.compile(get_date_or_number_pattern(language)).fullmatch, titles)) == [
            "1984"
        ], language

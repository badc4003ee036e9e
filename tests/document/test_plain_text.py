# ruff: noqa: E501
import pytest

MARKUP = [
    ("A [[File:X.jpg|thumb|200px|alt=pic|A [[cat]] asleep]] B", "A B"),
    ("A [[File:X.jpg|thumb|By [http://example.org Ann]]] B", "A B"),
    ("A [[Category:X|key]] [[:Category:Y|see]] [[fr:Chat]] B", "A see B"),
    ("[[cat]]s, [[Rome|the city]], [[:fr:Chat]], [[wikt:a|b]]", "cats, the city, fr:Chat, b"),
    ("[[Star Trek: Voyager]] and [[A|b: c]]", "Star Trek: Voyager and b: c"),
    ("[https://example.org This paper] says so.", "This paper says so."),
    ("So [https://example.org]. See https://example.org", "So. See https://example.org"),
    ("A.<ref>Smith, [[Nature]]</ref> B.", "A. B."),
    ('A<ref name="a b" />, B <ref>{{cite|x</ref>, C}}', "A, B, C"),
    ("a<br>b", "a\nb"),
    ("a <br /> <br>\n\nb", "a\n\nb"),
    ("One.\n\nTwo.", "One.\n\nTwo."),
    ("One\nline.\n\n\n\nTwo.", "One line.\n\nTwo."),
    ("List:\n* a\n*{{gone}}\n** .NET\n# c\nEnd", "List:\na\n.NET\nc\nEnd"),
    ("A\n== B ==\n=== C ===\n=== D ===\nd\n== Notes ==\n{{reflist}}", "A\n\nB\n\nD\n\nd"),
    ("{{Box|a=''x'}}\n\n'''''y'''''", "y"),
    ("l'''amico'' e\n''Time''<nowiki/>'s", "l'amico e Time's"),
    ("''{{lang|de|''x''}}''", "x"),
    ("10<sup>3</sup> of H<sub>2</sub>O on the 1<sup>st</sup>", "10³ of H₂O on the 1st"),
    ("a < b, <stdio.h> and <span style='x'>c</span>", "a < b, <stdio.h> and c"),
    ("<nowiki>[[a]] {{b}} ''c''</nowiki> &amp;amp;&nbsp;d", "[[a]] {{b}} ''c'' &amp; d"),
    (r"Let <math>\displaystyle x_{a^{2}} = f()</math> hold.", "Let x_{a^{2} } = f() hold."),
    (
        "A <syntaxhighlight>x\ny</syntaxhighlight> <source>y</source> <source inline>z</source>",
        "A z",
    ),
    ("<poem>\na\n:b\n</poem>", "a\nb"),
    ("A<gallery>\nX.jpg|[[cat]]\n</gallery> __NOTOC__ __init__<!-- c -->", "A __init__"),
    ("In [[Rome and\n\nParis]]\n\na[b[0]]", "In Rome and\n\nParis\n\na[b[0]]"),
    ("{{{1|default}}} {{{2}}} end", "default end"),
    (
        "Hello.\n\n!Kung is spoken here.\n\n|x| is never negative.",
        "Hello.\n\n!Kung is spoken here.\n\n|x| is never negative.",
    ),
    ("!Kung people\n\n==A==\nb", "!Kung people\n\nA\n\nb"),
    ("{{Box}}\n!Kung is spoken here.\nIt has clicks.", "!Kung is spoken here. It has clicks."),
    ("''#1'' hit\n\n<nowiki>#</nowiki>2 hit", "#1 hit\n\n#2 hit"),
    ("To [[Oslo{{!}}the capital]] [[File:A.jpg{{!}}thumb]]today", "To the capital today"),
    ("[[Z%C3%BCrich]], [[100%]] and [[a%0Ab]]", "Zürich, 100% and a%0Ab"),
    ("''[[a|''b'']] [//c.org ''d'']''", "b d"),
    ("* a&nbsp;\n*&nbsp;b", "a\nb"),
    ("In [[1983 ]]too", "In 1983 too"),
    ("A\n<!-- c -->==B==\nb", "A\n\nB\n\nb"),
    ("__nowysiwyg__ __FILE__ __HIDDENCAT__", "__FILE__"),
]
ELEMENTS = [
    ("Ten<ref name=a<b>note</ref> men<ref name='x < y' />.", "Ten men."),
    ("a<span style='color:red; DISPLAY : none'>b<span>c</span>d</span>e", "ae"),
    ('a\n<div style="display:none;">\n* b\n</div>\nc', "a\n\nc"),
    ('a <span style="display:none">unclosed', "a unclosed"),
    ('<span title="display:none">a</span> <ruby>漢<rt>kan</rt></ruby>', "a 漢"),
    (
        "5<sup>1/3</sup>, 2<sup>''k''</sup>, 3<sup>&minus;2</sup>, 2<sup>e</sup>",
        "5^(1/3), 2^(k), 3⁻², 2e",
    ),
    (
        "2<SUP>2<sup>3</sup></SUP> and [[10]]<sup>1.5</sup> in 1990<sup>[2]</sup>",
        "2^(2³) and 10^(1.5) in 1990[2]",
    ),
    ("<tabber>\nOne=\na\n|-|Two=\n{|\n| x\n|}\nb\n</tabber>", "One\n\na\n\nTwo\n\nb"),
    ('A<pagelist from=1 /><youtube>id</youtube> <phonos file="a.ogg">b</phonos>', "A b"),
]
TABLES = [
    'A\n{{table start}}\n|-\n! colspan="2" | H\n|-\n| a || b\n|}\nB',
    "A\n{|\n|\n{|\n| inner\n|}\nmore\n|}\nB",
    "A\n:{| class=x\n| {{a|\n|}}\ncell\n|}\nB",
    "A\n{|\n| a\n|-\n| b\n{{end}}\nB",
    "A\n{{start}}\n| a\n{{end}}\nB",
    "A\n! a !! b\n|-\n| c\n|}\nB",
    "A\n{{start}}\n! a\n| b\n{{end}}\nB",
    "A\n<TABLE><tr><td>a</td></tr></TABLE>\nB",
]
GAPS = [
    ("Ann ({{unknown|x}}) sang.", "Ann sang."),
    ("Ann ({{a}}; {{b}}, born 1900) sang.", "Ann (born 1900) sang."),
    ("Ann (born 1900; {{a}}) sang.", "Ann (born 1900) sang."),
    ("Ann ([{{a}}]), a singer, {{b}}, sang {{c}}.", "Ann, a singer, sang."),
    ("''{{a}}'', he said", "he said"),
    ("f() and {{a}} .NET", "f() and .NET"),
    ("東京（{{a}}、{{b}}）は、{{c}}、都市。", "東京は、都市。"),
    ("Beyonc&eacute;{{a}}, x&#178;<ref>b</ref>) a&amp;{{c}} b", "Beyoncé, x²) a& b"),
]
TEMPLATES = [
    ("en", "Munich ({{lang|de|München}}) and {{nihongo|Tokyo|東京}}.", "Munich (München) and Tokyo (東京)."),
    ("en", "Rome ({{lang-it|Roma}}; {{langx|el|Ρώμη|Romi}})", "Rome (Italian: Roma; Greek: Ρώμη, romanized: Romi)"),
    ("en", "He said {{quote|Go to [[Rome]].}}", "He said Go to Rome."),
    ("en", "{{nowrap|[[a|b]] {{small|1=c=d}}}}{{snd}}e{{'s}}", "b c=d – e's"),
    ("en", "{{nowrap|a<ref name=x>b|c</ref>[[File:X.jpg|9px]]}} d", "a d"),
    ("en", "{{birth date|1900|03|04}}; {{death date|1950|3|4|df=y}}", "March 4, 1900; 4 March 1950"),
    ("en", "{{as of|2020|5}}, {{as of|2021|lc=y}}", "As of May 2020, as of 2021"),
    ("en", "{{formatnum:1234567.891}}, {{frac|1|2}}, {{val|1.5|e=3|u=m}}", "1,234,567.891, 1⁄2, 1.5×10³ m"),
    ("en", "{{IPAc-en|US|'|r|oʊ|m}} {{IPA-de|a|lang}} {{transl|ru|ALA|da}}", "US: /ˈroʊm/ [a] da"),
    ("en", "{{ill|Ann|de|Anna}} {{chem|H|2|O}} {{chem|Na|+}}", "Ann H₂O Na⁺"),
    ("en", "{{coord|1|2|N|3|4|W|type:city}} {{coord|-1.5|2}}", "1°2′N 3°4′W 1.5°S 2°E"),
    ("en", "{{PAGENAME}} {{#if:|a|b}} {{#ifeq:x|x|c|d}} {{uc:e}}{{DEFAULTSORT:x}}", "The page b c E"),
    ("fr", "{{formatnum:6000}} habitants, à {{unité|2000|m}}", "6 000 habitants, à 2 000 m"),
    ("fr", "le {{date|1|5|1900}}, au {{s-|XX|e}}, {{unité|1.5|km|2}}", "le 1 mai 1900, au XXe siècle, 1,5 km²"),
    ("de", "{{enS|cat}}, {{Höhe|1200|DE}}, {{FRA}}[[Bild:X.jpg|mini|y]]", "englisch cat, 1.200 m, Frankreich"),
    ("es", "el {{fecha|2|5|1808}}, {{convertir|10|km|mi}}", "el 2 de mayo de 1808, 10 km (6,2 mi)"),
    ("it", "{{Bio|Nome=Ada|Cognome=Neri|AnnoNascita=1870|Attività=poetessa|PostNazionalità=, nota}}", "Ada Neri (1870), poetessa, nota."),
    ("ru", "{{lang-en|cat}}, {{ДР|2|5|1900}}[[Категория:X]]", "англ. cat, 2 мая 1900"),
    ("uk", "{{нп|Кіт|кота|en|Cat}}, {{ДН|2|5|1900}}", "кота, 2 травня 1900"),
    ("ja", "{{仮リンク|猫|en|Cat}}と{{読み仮名|犬|いぬ}}", "猫と犬（いぬ）"),
    ("zh", "{{le|貓|Cat}}-{zh-hans:软件;zh-hant:軟體}--{H|zh-cn:a;zh-tw:b}--{乾}-", "貓软件乾"),
    ("fr", "de {{unité|5|à=7|km}}, {{unité/2|1|et=2|m|3}}{{unité|5|jusque=7|km}}", "de 5 à 7 km, 1 et 2 m³"),
    ("fr", "{{s|I}}, {{s2|X|e|XI}}, {{sp|V|e|au|VI|e|s}}, {{MSAPI|p|a|ʁ|i}}", "Ier siècle, Xe et XIe siècles, Ve au VIe siècles, [paʁi]"),
    ("es", "5{{esd}}m y {{esd|6 m}}", "5 m y 6 m"),
    ("it", "{{exp|3,4|5}} anni", "3,4 × 10⁵ anni"),
    ("en", "A {{frac|1|2|3|4}} {{nts|5|to=9}} {{sqrt|8|3}} {{abbr|b|tooltip}}", "A b"),
    ("ja", "＿＿目次非表示＿＿猫__目次__", "猫"),
    ("de", "__KEIN_INHALTSVERZEICHNIS__Text", "Text"),
    ("en", "x-{a}-y", "x-{a}-y"),
]  # fmt: skip


@pytest.mark.parametrize(("wikitext", "expected"), MARKUP + GAPS + ELEMENTS)
def test_markup_is_removed(parse, wikitext, expected):
    assert parse(wikitext).plain_text == expected


@pytest.mark.parametrize("wikitext", TABLES)
def test_tables_are_removed(parse, wikitext):
    assert parse(wikitext).plain_text == "A\n\nB"


@pytest.mark.parametrize(("language", "wikitext", "expected"), TEMPLATES)
def test_template_rules_render_text(parse, language, wikitext, expected):
    assert parse(wikitext, language).plain_text == expected

import pytest

CASES = [
    ("10|km|mi", "10 kilometres (6.2 mi)"),
    ("1|mi", "1 mile (1.6 km)"),
    ("100|ft|m", "100 feet (30 m)"),
    ("8,848|m|ft", "8,848 metres (29,029 ft)"),
    ("2|km|mi|3", "2 kilometres (1.243 mi)"),
    ("1234|m|ft|-2|abbr=on", "1,234 m (4,000 ft)"),
    ("1200|ft|m|sigfig=4", "1,200 feet (365.8 m)"),
    ("100|C|F", "100 °C (212 °F)"),
    ("-40.5|°C", "−40.5 °C (−40.9 °F)"),
    ("5|C-change|0", "5 °C (9 °F)"),
    ("0|m|ft", "0 metres (0 ft)"),
    ("10|to|20|km|mi", "10 to 20 kilometres (6.2 to 12.4 mi)"),
    ("60|-|170|kg|lb", "60–170 kilograms (130–370 lb)"),
    ("6|ft|2|in|cm|abbr=on", "6 ft 2 in (188 cm)"),
    ("83|kg", "83 kilograms (183 lb)"),
    ("1.88|m|ftin|abbr=on", "1.88 m (6 ft 2 in)"),
    ("2+1/2|in|mm", "2 1⁄2 inches (64 mm)"),
    ("10|m|ft|adj=on|sp=us", "10-meter (33 ft)"),
    ("10|km|mi|order=flip", "6.2 miles (10 km)"),
    ("10|km|mi|disp=or|abbr=on", "10 km or 6.2 mi"),
    ("20|kn", "20 knots (37 km/h; 23 mph)"),
    ("40|ha", "40 hectares (99 acres)"),
    ("2|e6km2|e6sqmi", "2 million square kilometres (0.77 million sq mi)"),
    ("3000|smoots|m", "3,000 smoots"),
    ("many|km", "many km"),
    ("3|km|kg", "3 kilometres"),
]


@pytest.mark.parametrize(("arguments", "expected"), CASES)
def test_convert(parse, arguments, expected):
    assert (
        parse("It is {{convert|" + arguments + "}} long.").plain_text == f"It is {expected} long."
    )

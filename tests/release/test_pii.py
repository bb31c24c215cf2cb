import random

import phonenumbers
import polars as pl
import pytest

from lineage.errors import UsageError
from lineage.release.pii.finder import Finder

BENGALI = str.maketrans("0123456789", "০১২৩৪৫৬৭৮৯")


def found(texts, regions=(), **patterns):
    lines = Finder(regions, patterns).find(pl.Series(texts, dtype=pl.String)).iter_rows()
    return [(kind, texts[index][start:end]) for index, start, end, kind in lines]


DETAILS = [
    ("😀 call {} today", "PHONE", "+44 20 7946 0958"),
    ("{} 2 times", "PHONE", "+44 (0)20 7946 0958"),
    ("made up: {}.", "PHONE", "+1 555 123 4567"),
    ("ফোন {}-এ করুন", "PHONE", "০১৭১২-৩৪৫৬৭৮"),
    ("ফোন {}।", "PHONE", "+৮৮০ ১৭১২ ৩৪৫৬৭৮"),
    ("電話は{}です", "PHONE", "０９０－１２３４－５６７８"),
    ("電話{}", "PHONE", "０９０ー１２３４ー５６７８"),
    ("{} from abroad", "PHONE", "00880 1712 345678"),
    ("Tel:{}, thanks", "PHONE", "(415) 555-2671"),
    ("({})", "PHONE", "415.555.2671"),
    ("{}", "PHONE", "01712300000"),
    ("on 2024-01-15 {} rang", "PHONE", "4155552671"),
    ("{} x12", "PHONE", "1-800-356-9377"),
    ("{}", "PHONE", "(+880) 1712345678"),
    ("write to <{}>.", "EMAIL", "a.o'b+c@mail.example.co.uk"),
    ("連絡は{}まで", "EMAIL", "ｔａｒｏ＠ｅｘａｍｐｌｅ．ｊｐ"),
    ("{}এ লিখুন", "EMAIL", "ann1@example.com"),
    ("'{}'", "EMAIL", "почта@пример.рф"),
    ("{}", "EMAIL", "4155552671@example.com"),
    ("card {} 12/27", "CARD", "4111 1111 1111 1111"),
    ("no. 2 {}", "CARD", "3782-822463-10005"),
    ("{}.", "CARD", "5555555555554444".translate(BENGALI)),
    ("from {}:8080.", "IP_ADDRESS", "203.0.113.7"),
    ("ip={}.", "IP_ADDRESS", "8.8.8.8"),
    ("[{}]:443", "IP_ADDRESS", "2001:db8::8a2e:370:7334"),
    ("{}: down", "IP_ADDRESS", "fe80::1"),
    ("{}", "IP_ADDRESS", "::ffff:192.0.2.1"),
]


def test_each_detail_is_found_with_its_offsets():
    texts = [None, "", *(frame.format(value) for frame, _, value in DETAILS)]
    assert found(texts, ["BD", "jp", "US"]) == [(kind, value) for _, kind, value in DETAILS]


def test_without_a_region_the_usual_shapes_count_and_the_rest_draw_a_warning():
    texts = pl.Series([frame.format(value) for frame, _, value in DETAILS])
    finder = Finder((), {})
    missed = set(range(len(texts))) - set(finder.find(texts)["index"])
    assert [DETAILS[index][2] for index in missed] == ["4155552671"]
    finder = Finder(["GB"], {})
    assert finder.find(pl.Series(["(415) 555-2671", "+44 20 7946 0958"])).height == 1
    assert "Passed over 1 run" in next(finder.warnings())


def test_numbers_side_by_side_are_each_found():
    numbers = ["01712345678", "+8801812345678", "019 1234 5678"]
    for between in (" ", ",", " / ", "/", " - ", "\n"):
        assert found([between.join(numbers)], ["BD"]) == [("PHONE", each) for each in numbers]


def test_every_country_s_example_number_in_every_format():
    formats = phonenumbers.PhoneNumberFormat
    for region in random.Random(0).sample(sorted(phonenumbers.SUPPORTED_REGIONS), 20):
        number = phonenumbers.example_number_for_type(region, phonenumbers.PhoneNumberType.MOBILE)
        if number is None or len(str(number.national_number)) < 7:
            continue
        styles = (formats.E164, formats.INTERNATIONAL, formats.NATIONAL)
        written = [phonenumbers.format_number(number, style) for style in styles]
        assert found([f"é {w}!" for w in written], [region]) == [("PHONE", w) for w in written]


def test_other_numbers_are_left_alone():
    texts = [
        "on 2024-01-15 at 10:30:45, 03/04/2025 or 01.02.2024, from 2019-2024",
        "version 1.2.3.4, v10.2.3.4, 10.0.19041.1234, 1.2.3.4.5, pin ==2.4.1.0, 999.1.1.1",
        "$4155552671, 4,155,552,671, 2 500 000 000, 0.4155552671, 4155552671%, 1.200.000.000",
        "5+4420794609 and 100 + 200 300 400 500, scores 20 25 30 35 40",
        "ISBN 978-0-306-40615-7, tweet 1234567890123456789, 4111 1111 1111 1112",
        "std::vector, x[2000::2], face::add, aa:bb:cc:dd:ee:ff, logo@2x.png, @ann1, 3@4.50",
        "550e8400-e29b-41d4-a716-446655440000 and A4155552671",
    ]
    assert found(texts, ["US", "GB", "BD", "DE"]) == found(texts) == []
    assert found(["ISBN 0-306-40615-2, ids 000012345678 and 0012345678, 02134-1234"]) == []


def test_public_data_raises_no_alarm(repo, real_data):
    for name in ("banking77_test", "gsm8k_test"):
        report = repo.pii(real_data / "text" / f"{name}.csv", region=["US", "GB"])
        assert report.rows > 1000
        assert report.findings["value"].to_list() == []


def test_own_patterns():
    texts = ["é ORD-১২৩ and ORD-45, 12 High Street"]
    assert found(texts, order="ORD-[0-9]+", street=r"\b\d+ \w+ Street\b|\b{start}\b{end}") == [
        ("ORDER", "ORD-১২৩"),
        ("ORDER", "ORD-45"),
        ("STREET", "12 High Street"),
    ]
    assert found(["see a@example.com/x"], path="com/x") == [("EMAIL", "a@example.com/x")]
    assert found(["a" * 5000 + "!"], slow="(a+)+$") == []


@pytest.mark.parametrize(
    ("regions", "patterns", "cause"),
    [
        (["UK"], {}, "no region 'UK'"),
        ([], {"a b": "x"}, "cannot name a pattern"),
        ([], {"a": "("}, "unclosed group"),
        ([], {"a": "(?<=x)y"}, "look-around"),
        ([], {"a": "x*"}, "empty text"),
        ([], {"a": "(a{1000}){1000}"}, "size limit"),
    ],
)
def test_bad_options(regions, patterns, cause):
    with pytest.raises(UsageError, match=cause):
        Finder(regions, patterns)


def test_the_command_on_a_file_and_a_version(cli, write):
    write(
        "a.csv",
        "id,text,contact,label\n1,ring 01712345678 or 13812345678,x@example.com,pos\n"
        "b@example.com,fine,,neg\n3,é +8801712345678,,neg\n",
    )
    of_file = cli.json("pii a.csv --region BD")
    cli("commit a.csv")
    assert cli.json("pii --region BD -o found.csv") == of_file | {"source": "v1"}
    assert pl.read_csv("found.csv").rows() == [
        (1, "contact", "EMAIL", 0, 13, "x@example.com"),
        (1, "text", "PHONE", 5, 16, "01712345678"),
        (3, "text", "PHONE", 2, 16, "+8801712345678"),
    ]
    assert "Ids are never masked" in of_file["warnings"][-1]
    result = cli("pii --where \"label = 'pos'\"")
    assert "v1, 1 row: personal details in 1" in result.stdout
    assert "cannot find: names" in result.stdout
    assert "--region" in result.stderr
    assert "NAME=REGEX" in cli("pii --pattern x", code=2).stderr

import pytest

from workbench.tables import BadFile, Column, ColumnKind, parse_money

AMOUNT = Column("amount", ColumnKind.MONEY)


@pytest.mark.parametrize(
    ("text", "currency", "amount"),
    [
        ("$1,040.00", "USD", "1040.00"),
        ("612,5", "USD", "612.50"),
        ("1,040", "USD", "1040.00"),
        ("$1,040", "USD", "1040.00"),
        ("£1,040", "GBP", "1040.00"),
        ("R$ 1.040", "BRL", "1040.00"),
        ("6.1250E+02", "USD", "612.50"),
        ("6,1250e2", "EUR", "612.50"),
        ("4.50000E+05", "KRW", "450000"),
        (" 612 usd", "USD", "612.00"),
        ("US$ .5", "USD", "0.50"),
        ("1040.500", "USD", "1040.50"),
        ("1,234,567", "USD", "1234567.00"),
        ("-$25", "USD", "-25.00"),
        ("($25.00)", "USD", "-25.00"),
        ("25.00-", "USD", "-25.00"),
        ("\N{MINUS SIGN}25", "USD", "-25.00"),
        ("-0", "USD", "0.00"),
        ("1.040,00 €", "EUR", "1040.00"),
        ("1\u202f040", "EUR", "1040.00"),
        ("CHF 1'040.50", "CHF", "1040.50"),
        ("$5", "CAD", "5.00"),
        ("kr.50", "DKK", "50.00"),
        ("₹1,23,456.00", "INR", "123456.00"),
        ("¥1040", "JPY", "1040"),
        ("450,000원", "KRW", "450000"),
        ("\\450,000", "KRW", "450000"),
        ("450.000", "CLP", "450000"),
        ("1.2340", "KWD", "1.234"),
    ],
)
def test_a_typed_amount_is_read_to_the_currencys_places(text, currency, amount):
    assert str(parse_money(text, currency)) == amount


@pytest.mark.parametrize(
    ("text", "currency", "cause"),
    [
        ("1.234", "USD", "could mean 1234 or 1.234"),
        ("1.040", "USD", "could mean 1040 or 1.040"),
        ("1,040", "KWD", "could mean two amounts"),
        ("6.12501E+02", "USD", "more decimal places"),
        ("1.04E+03", "USD", "scientific notation"),
        ("1.234", "KWD", "either 1234 or 1.2340"),
        ("1040.505", "USD", "more decimal places"),
        ("10.5", "JPY", "more decimal places"),
        ("450.000", "KRW", "could mean"),
        ("€5", "USD", "not an amount in USD"),
        ("CA$5", "USD", "not an amount in USD"),
        ("$600¹", "USD", "not an amount"),
        ("①600", "USD", "not an amount"),
        ("5k", "USD", "not an amount in USD"),
        ("6.13E+02", "USD", "scientific notation"),
        ("9" * 40, "USD", "too large"),
        *(
            (text, "USD", "not an amount")
            for text in ("", "NaN", "inf", "1,23,4", "12 50", "5-6", "--5", "(5", "5%", "1_000")
        ),
    ],
)
def test_an_unreadable_or_ambiguous_amount_is_refused(text, currency, cause):
    with pytest.raises(ValueError, match=cause):
        parse_money(text, currency)


@pytest.mark.parametrize(
    ("cells", "outcome"),
    [
        (["1.234", "5,50"], "1234.00"),
        (["1,234", "5.50"], "1234.00"),
        (["1,040", "600"], "1040.00"),
        (["1,040", 612.5], "1040.00"),
        (["1.234", "5.50"], "“1.234” has more decimal places than USD, which has 2."),
        ([0.1 + 0.2], "0.30"),
        ([1040.1 - 1040], "0.10"),
        ([1.234], "“1.234” has more decimal places than USD, which has 2."),
        ([612.5, "5,50"], "612.50"),
        ([True], "“True” is not an amount. Write it like 1040.50."),
    ],
)
def test_a_files_amounts_settle_its_decimal_mark_and_are_never_rounded(outcomes, cells, outcome):
    assert str(outcomes(AMOUNT, *cells)[0]) == outcome


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["5", "1.234"], "Row 3, column amount: “1.234” could mean"),
        ([5.5, "1.234"], "could mean"),
        (["612,50", "1,040"], "Row 3.* decimal point, but “612,50” in row 2 has a decimal comma"),
        (["5.50", "6,50"], "Row 3.* decimal comma, but “5.50” in row 2 has a decimal point"),
    ],
)
def test_an_unsettled_or_contradicted_decimal_mark_is_refused(outcomes, cells, cause):
    with pytest.raises(BadFile, match=cause):
        outcomes(AMOUNT, *cells)

"""E-mail and IP addresses."""

import ipaddress
import re

import polars as pl

from lineage.release.pii.matches import matches

# Scripts that are written without spaces would draw the whole sentence into the address.
_LETTER = r"[[\p{L}\p{M}\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lm}]]"
_EMAIL = (
    rf"[{_LETTER}_][{_LETTER}_.%+'-]*@(?:[{_LETTER}-]+\.)+"
    rf"(?:xn--[a-z0-9]+|[A-Za-z]{{2,}}|[{_LETTER}--\p{{ASCII}}]{{2,}})"
)
_PICTURE = r"(?i)@[0-9.]+x\.(?:png|jpe?g|gif|svg|webp)$"
_OCTET = r"(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
_IPV4 = rf"^[1-9][0-9]*(?:\.{_OCTET}){{3}}$"
_NUMBERED = (
    r"(?i)(?:[a-z_]|\b(?:v|ver|version|release|build|firmware|update|section|clause|chapter)"
    r"(?:\.|:| is| to)? ?|§ ?|[=<>~]=)$"
)
# Addresses in use begin with 2, 3 or f, which sets them apart from times and slices.
_IPV6 = r"(?i)(?:[23f][0-9a-f]{3}:[0-9a-f]{0,4}|::ffff)(?::[0-9a-f]{0,4})+(?:\.[0-9]+)*"
_found = pl.col("found")


def emails(texts: pl.Series) -> pl.DataFrame:
    with_sign = texts.set(~texts.str.contains("@", literal=True).fill_null(False), None)
    return matches(with_sign, _EMAIL).filter(~_found.str.contains(_PICTURE))


def ipv4_addresses(texts: pl.Series) -> pl.DataFrame:
    return matches(texts, r"[0-9]+(?:\.[0-9]+){3,}").filter(
        _found.str.contains(_IPV4),
        _found.str.contains(rf"^{_OCTET}\."),
        ~_found.str.contains(r"\.000$"),
        ~pl.col("before").str.contains(_NUMBERED),
    )


def ipv6_addresses(texts: pl.Series) -> pl.DataFrame:
    lines = matches(texts, _IPV6).filter(~pl.col("before").str.contains("[0-9A-Za-z]$"))
    lengths = pl.Series([_ipv6_length(text) for text in lines["found"]], dtype=pl.Int64)
    return lines.with_columns(end=pl.col("start") + lengths).filter(lengths > 0)


def _ipv6_length(text: str) -> int:
    """A colon or a port may follow the address."""
    for reading in (text, re.sub(r":[0-9]*$", "", text)):
        try:
            ipaddress.IPv6Address(reading)
        except ValueError:
            continue
        is_slice = re.fullmatch(r"[23][0-9]{3}::[0-9]*", reading)
        return len(reading) if re.search("[0-9]", reading) and not is_slice else 0
    return 0

"""What spreadsheets do to a cell, which readers, writers and commits must agree on."""

import re

import polars as pl

# In UTF-16 units, of which an emoji takes two. A review workbook cuts at as many characters as fit.
CELL_LIMIT = 32_767
REVIEW_LIMIT = CELL_LIMIT // 2
# Of a number. The rest become zeros.
KEPT_DIGITS = 15
# How a cell begins that a spreadsheet would run, and that a safe download therefore escapes.
FORMULA = r"(?:\s*[=+\-@＝＋－＠]|[\t\r])"

# Listed, since a pattern would take hashtags such as #WHY? for errors.
_ERROR_NAMES = (
    "NAME|NOM|NOME|NOMBRE|NAAM|NAVN|NAMN|NIMI|NAZWA|NÁZEV|NÁZOV|NÉV|NUME|AD|ИМЯ|ІМ'Я|ИМЕ|ΟΝΟΜΑ"
)
_ERROR_WORDS = (
    "VALUE|REF|NUM|NULL|ERROR|SPILL|CALC|FIELD|BLOCKED|CONNECT|BUSY|UNKNOWN|WERT|BEZUG|ZAHL"
    "|ÜBERLAUF|VALEUR|NOMBRE|NUL|VALOR|NÚM|NULO|VALORE|RIF|NULLO|WAARDE|VERW|GETAL|LEEG|VÄRDEFEL"
    "|REFERENS|OGILTIGT|VERDI|VÆRDI|REFERENCE|ARVO|VIITTAUS|LUKU|ARG|ADR|LICZBA|HODNOTA|ODKAZ"
    "|ÉRTÉK|HIV|SZÁM|DEĞER|BAŞV|SAYI|ЗНАЧ|ССЫЛКА|ЧИСЛО|ПУСТО|ΤΙΜΗ|ΑΝΑΦ|ΑΡΙΘ"
    r"|\p{Lu}+/0"
)
_NOT_AVAILABLE = r"N/A|N/D|N/B|NV|I/T|SAKNAS|PUUTTUU!|HIÁNYZIK|YOK|Н/Д|Δ/Υ"
_ERROR = (
    rf"^(?:#¿?(?:{_ERROR_NAMES})\?|#¡?(?:{_ERROR_WORDS})!|#(?:{_NOT_AVAILABLE})"
    r"|#GETTING_DATA|(?:Err|Error|Errore|Erro|Fehler|Fout|Ошибка|エラー|错误) ?: ?5[0-9]{2})$"
)

_LONGEST_ERROR = 40


def is_error(cell: pl.Expr) -> pl.Expr:
    """Whether a cell is a spreadsheet's error value, in English or another language."""
    return cell.str.contains(_ERROR)


def are_errors(cells: pl.Series) -> pl.Series:
    """`is_error` for cells with no stored one to go by, where `Error: 500` may well be meant."""
    is_short = (cells.str.len_bytes() <= _LONGEST_ERROR).fill_null(False)
    where = is_short.arg_true()
    short = cells[where]
    where = where.filter(short.str.starts_with("#") | short.str.contains(":5", literal=True))
    return (is_short & False).scatter(where, cells[where].str.contains(_ERROR))


def is_not_found(error: str) -> bool:
    """Whether an error is `#N/A`: a look-up found nothing, so that no value was lost."""
    return re.fullmatch(f"#(?:{_NOT_AVAILABLE})", error) is not None


def unescaped(cell: pl.Expr) -> pl.Expr:
    """A cell without the apostrophe that a spreadsheet-safe download gave it."""
    return pl.when(cell.str.contains(f"^'{FORMULA}")).then(cell.str.slice(1)).otherwise(cell)

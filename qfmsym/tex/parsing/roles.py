"""The role of each token whose meaning depends on its neighbours: bars, braces, commas and mod."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lark import Token

from qfmsym.tex.parsing.spellings import Unreadable
from qfmsym.tex.parsing.tokens import recast

OPENERS = {"_LP", "_LS", "_LG", "_LSET", "OPEN", "_CASES"}
CLOSERS = {"_RP", "_RS", "_RG", "_RSET", "CLOSE", "_END"}
ENDS_OPERAND = CLOSERS | {"NUMBER", "LETTER", "MARK", "NUMBERS", "DOTS"}
_AFTER_A_SIDE = CLOSERS | {"REL", "_COMMA", "WORD", "AND", "OR", "BAR", "STOP"}
GAPS = {"QUAD", "_AMP", "_ROW", "BREAK"}
SET_OPERATIONS = (r"\cup", r"\cap", r"\setminus")


@dataclass
class _Level:
    """A level holds the positions of a bracket and of the tokens directly inside it."""

    opening: int | None = None
    closing: int | None = None
    inside: list[int] = field(default_factory=list)


def _levels(tokens: list[Token]) -> Iterator[_Level]:
    """Yield the level of each bracket, inner ones first, and last that of the whole text."""
    open_levels = [_Level()]
    for position, token in enumerate(tokens):
        if token.type in CLOSERS and len(open_levels) > 1:
            open_levels[-1].closing = position
            yield open_levels.pop()
            continue
        open_levels[-1].inside.append(position)
        if token.type in OPENERS:
            open_levels.append(_Level(position))
    yield from reversed(open_levels)


def _mark_separator(tokens: list[Token], level: _Level) -> None:
    """Find the bar that separates a set's element from its condition."""
    bars = [i for i in level.inside if tokens[i].type == "BAR"]
    relations = [i for i in level.inside if tokens[i].type == "REL"]
    candidates = [i for i in bars[::2] if not relations or i < relations[0]]
    if len(bars) % 2 and candidates:
        tokens[candidates[-1]] = recast(tokens[candidates[-1]], "_MID", "|")


def _pair_bars(tokens: list[Token], level: _Level) -> None:
    """Turn the plain bars of one level into opening and closing ones."""
    depth = 0
    factors_since_closing: list[Token] | None = None
    for i in level.inside:
        token = tokens[i]
        if token.type != "BAR":
            if token.type not in ENDS_OPERAND | OPENERS | {"_UP", "_DOWN"}:
                factors_since_closing = None
            elif factors_since_closing is not None:
                factors_since_closing.append(token)
        elif depth and tokens[i - 1].type in ENDS_OPERAND:
            tokens[i] = recast(token, "CLOSE", r"\rvert")
            depth -= 1
            factors_since_closing = []
        elif factors_since_closing and factors_since_closing[0].type not in ("_UP", "_DOWN"):
            raise Unreadable(
                r"it is ambiguous which bars belong together, as in |a|b|c|. Use \left| and \right|"
            )
        else:
            tokens[i] = recast(token, "OPEN", r"\lvert")
            depth += 1


def _braces_are_brackets(tokens: list[Token], level: _Level) -> bool:
    r"""Tell the bracket in ``\{a + b\} c`` from a set."""
    if level.opening is None or level.closing is None:
        return False
    inside = [tokens[i] for i in level.inside]
    kinds = [token.type for token in inside]
    if {"_COMMA", "_MID", "REL"} & set(kinds) or r"\pm" in inside:
        return False
    if "SIGN" not in kinds[1:] and not {"_LP", "_LS"} & set(kinds):
        return False
    before = [token for token in tokens[: level.opening] if token.type not in GAPS][-1:]
    after = [token for token in tokens[level.closing + 1 :] if token.type not in GAPS][:1]
    if any(token in SET_OPERATIONS for token in before + after):
        return False
    starts_side = all(token.type in ("REL", "_COMMA", "BAR", "OPEN") for token in before)
    ends_side = all(token.type in _AFTER_A_SIDE for token in after)
    return not (starts_side and ends_side)


def _settle_braces(tokens: list[Token], level: _Level) -> None:
    assert level.opening is not None
    _mark_separator(tokens, level)
    if not _braces_are_brackets(tokens, level):
        return
    assert level.closing is not None
    is_argument = level.opening > 0 and tokens[level.opening - 1].type == "FUNCTION"
    if r"\lfloor" in tokens and not is_argument:
        raise Unreadable(
            "braces beside a floor are ambiguous, as they may be a fractional part. Use ( )"
        )
    tokens[level.opening] = recast(tokens[level.opening], "_LS", "[")
    tokens[level.closing] = recast(tokens[level.closing], "_RS", "]")


def _settle_congruences(tokens: list[Token], level: _Level) -> None:
    r"""Make mod a modulus after ``\equiv``, and a remainder where it can be nothing else."""
    relation = None
    for i in level.inside:
        token = tokens[i]
        if token.type in ("_COMMA", "WORD", "AND", "OR", "_AMP", "_ROW"):
            relation = None
        elif token.type == "REL":
            relation = str(token)
            if token in (r"\equiv", r"\nequiv"):
                tokens[i] = recast(token, "REL", "=" if token == r"\equiv" else "!=")
        elif token in (r"\mod", r"\bmod") and relation in (r"\equiv", r"\nequiv"):
            tokens[i] = recast(token, "REL", "modulo")
        elif token == r"\mod" and relation in ("=", "!="):
            raise Unreadable(
                r"a = b \mod n is ambiguous. Write \pmod for a congruence, or \bmod for a remainder"
            )
        elif token == r"\mod":
            tokens[i] = recast(token, "OP", r"\bmod")


def _settle_spacing(tokens: list[Token], level: _Level, is_cases: bool) -> None:
    """Inside a bracket a word such as "if" is a comma, and alignment counts only in cases."""
    for i in level.inside:
        token = tokens[i]
        if token.type == "WORD":
            tokens[i] = recast(token, "_COMMA", ",")
        elif token.type in GAPS and not (is_cases and token.type in ("_AMP", "_ROW")):
            tokens[i] = recast(token, "DROPPED", "")


def _without_punctuation_in_cases(tokens: list[Token]) -> list[Token]:
    """Drop the commas and stops that end a cell of cases, and the "if" that starts one."""
    kept: list[Token] = []
    depth = 0
    for token in tokens:
        if depth and token.type in ("_AMP", "_ROW", "_END"):
            while kept[-1].type in ("_COMMA", "STOP", "_ROW"):
                kept.pop()
        if token.type == "_CASES":
            depth += 1
        elif token.type == "_END" and depth:
            depth -= 1
        if depth and token.type == "_COMMA" and kept[-1].type in ("_COMMA", "_AMP"):
            continue
        kept.append(token)
    return kept


def with_roles(scanned: list[Token]) -> list[Token]:
    """Return the tokens as the grammar takes them. Gaps outside all brackets are left in."""
    tokens = list(scanned)
    for level in _levels(scanned):
        bracket = None if level.opening is None else scanned[level.opening].type
        if bracket == "_LSET":
            _settle_braces(tokens, level)
        _pair_bars(tokens, level)
        _settle_congruences(tokens, level)
        if bracket is not None:
            _settle_spacing(tokens, level, is_cases=bracket == "_CASES")
    return _without_punctuation_in_cases([token for token in tokens if token.type != "DROPPED"])

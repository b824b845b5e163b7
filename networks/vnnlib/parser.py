"""From VNN-LIB text to declarations and assertions, without recursion."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache

from networks.errors import InputError
from networks.formula import FALSE, TRUE, And, Formula, members
from networks.vnnlib.declarations import Declarations
from networks.vnnlib.limits import MAX_COMPARISONS, MAX_LEVELS, MAX_NESTING
from networks.vnnlib.operators import CONSTANT, OPERATORS, Sum, apply

COMMENT = re.compile(r";[^\r\n]*")
TOKEN = re.compile(r'"[^"\n]*+"|' r"[()]|[^\s()\[]*+\[[^][()]*+\]|[^\s()]+")
NUMBER = re.compile(r"[+-]?(?:\d++(?:\.\d*+)?|\.\d++)(?:[eE][+-]?\d++)?")
# Nearly all of a large file is these two statements, so each is read in a single match.
COMMON_STATEMENT = re.compile(
    r"\s*+\((?:declare-const (\w++) (Real)"
    rf"|assert \(([<>])= (\w++(?:\[[\d, ]*+\])?) ++({NUMBER.pattern})\))\)"
)
# And nearly all of a large assertion is rows of plain bounds, which repeat.
ASSERTION_TOKEN = re.compile(
    rf"(?:\([<>]= [A-Za-z]\w*+(?:\[[\d,]*+\])? {NUMBER.pattern}\) *+)++|{TOKEN.pattern}"
)
ASSOCIATIVE = ("and", "or", "+")
TRUTHS: dict[str, Formula] = {"true": TRUE, "false": FALSE}
IGNORED = ("set-logic", "set-info", "set-option", "check-sat", "get-model", "get-value")


class Parser:
    """`limits[index, sign]` is the least top-level bound on `sign * X[index]` that was written
    plainly; `conjuncts` holds all the other assertions."""

    def __init__(self, text: str) -> None:
        self.declared = Declarations()
        self.limits: dict[tuple[int, float], float] = {}
        self.conjuncts: list[Formula] = []
        self._text = COMMENT.sub("", text)
        self._position = 0
        self._bound = cache(self._plain_bound)

    def parse(self) -> None:
        comparisons = sum(map(self._text.count, ("<", ">", "(=", "!=", "distinct")))
        if comparisons > MAX_COMPARISONS:
            raise InputError(f"{comparisons:,} comparisons exceed the limit of {MAX_COMPARISONS:,}")
        try:
            while self._common_statement() or self._statement():
                pass
        except InputError as error:
            line = len(self._text[: self._position].splitlines())
            raise InputError(f"line {line}: {error}") from error

    def _common_statement(self) -> bool:
        if not (match := COMMON_STATEMENT.match(self._text, self._position)):
            return False
        start, self._position = self._position, match.end()
        name, sort, relation, variable, number = match.groups()
        if name:
            self.declared.declare_scalar(name, sort)
            return True
        side, index = ("", 0) if variable[0].isdigit() else self.declared.lookup(variable)
        if side != "X":
            self._position = start
            return False
        sign = 1.0 if relation == "<" else -1.0
        limit = sign * _finite(number)
        if limit < self.limits.get((index, sign), math.inf):
            self.limits[index, sign] = limit
        return True

    def _statement(self) -> bool:
        if not (first := TOKEN.search(self._text, self._position)):
            return False
        self._position = first.end()
        if first[0] != "(":
            raise InputError(f"expected '(' to start a VNN-LIB statement, found {first[0]!r:.40}")
        tokens = self._tokens(TOKEN)
        if (command := next(tokens)) == "assert":
            self.conjuncts += members(And, self._assertion(self._tokens(ASSERTION_TOKEN)))
        else:
            self._command(command, tokens)
        return True

    def _tokens(self, pattern: re.Pattern[str]) -> Iterator[str]:
        start = self._position
        for match in pattern.finditer(self._text, start):
            self._position = match.end()
            yield match[0]
        self._position = start
        raise InputError("this statement's '(' is never closed; is the file truncated?")

    def _command(self, command: str, tokens: Iterator[str]) -> None:
        match command, _arguments(tokens):
            case ("declare-const", [str(name), str(sort)]) | (
                "declare-fun",
                [str(name), [], str(sort)],
            ):
                self.declared.declare_scalar(name, sort)
            case "declare-network", [str(name), *entries] if all(
                entry and isinstance(entry, list) for entry in entries
            ):
                self.declared.declare_network(name, entries)
            case "vnnlib-version", [str(version)]:
                if not version.strip("<>").startswith(("1.", "2.")):
                    raise InputError(f"version {version:.40} is not supported, only 1 and 2")
            case "exit", []:
                if self._text[self._position :].strip():
                    raise InputError("statements follow (exit), which ends the query")
            case _ if command not in IGNORED:
                raise InputError(f"the statement {command!r:.40} is unknown or malformed")

    def _assertion(self, tokens: Iterator[str]) -> Formula:
        # Each open bracket has an operator, its arguments so far, and its level.
        stack: list[tuple[str, list, int]] = [("assert", [], 0)]
        while True:
            token = next(tokens)
            operator, arguments, level = stack[-1]
            if token == "(":
                inner = _operator(next(tokens))
                merges = inner == operator and inner in ASSOCIATIVE
                stack.append((inner, arguments, level) if merges else (inner, [], level + 1))
                _check_nesting(len(stack), stack[-1][2])
            elif token[0] == "(":
                arguments += map(self._bound, token.split(")")[:-1])
            elif token != ")":
                arguments.append(self._leaf(token))
            else:
                stack.pop()
                if not stack:
                    return apply(operator, arguments)  # type: ignore[return-value]
                if stack[-1][1] is not arguments:
                    stack[-1][1].append(apply(operator, arguments))

    def _plain_bound(self, text: str) -> Sum | Formula:
        relation, *words = text.lstrip(" (").split()
        return apply(relation, [self._leaf(word) for word in words])

    def _leaf(self, word: str) -> Sum | Formula:
        if NUMBER.fullmatch(word):
            return {CONSTANT: Fraction(_finite(word))}
        return TRUTHS[word] if word in TRUTHS else {self.declared.lookup(word): 1}


def _finite(number: str) -> float:
    if math.isinf(value := float(number)):
        raise InputError(f"the number {number:.40} is out of range")
    return value


def _operator(word: str) -> str:
    if word not in OPERATORS or word == "assert":
        hint = "a ')' is missing before it" if word == "assert" else "terms must be linear"
        raise InputError(f"the operator {word!r:.40} is not supported here; {hint}")
    return word


def _check_nesting(brackets: int, level: int) -> None:
    if brackets > MAX_NESTING:
        raise InputError(f"nesting exceeds the limit of {MAX_NESTING:,} brackets")
    if level > MAX_LEVELS:
        raise InputError(f"nesting exceeds the limit of {MAX_LEVELS} levels of operators")


def _arguments(tokens: Iterator[str]) -> list:
    """The rest of a statement that is not an assertion: words, and flat lists of words."""
    arguments: list = []
    current = arguments
    while (token := next(tokens)) != ")" or current is not arguments:
        if token == "(" and current is not arguments:
            raise InputError("unexpected '('; a ')' is missing before it")
        if token == "(":
            arguments.append(current := [])
        elif token == ")":
            current = arguments
        else:
            current.append(token)
    return arguments

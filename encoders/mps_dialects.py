"""The parts of MPS that HiGHS's reader skips, or that solvers' readers take in different ways."""

import re

from networks.errors import InputError

HEADING = re.compile(
    r"^(ROWS|COLUMNS|RHS|RANGES|BOUNDS|ENDATA|LAZYCONS|USERCUTS|SOS|Q[A-Z]+)\s*$", re.I | re.M
)
SETS_LOWER_BOUND = ("LO", "LI", "MI", "FR", "FX", "BV")


def plain_mps(text: str) -> str:
    """The same model in the form that HiGHS reads rightly. InputError if it has two readings."""
    commented = re.search(r"(?im)^\*SENSE:\s*max", text)  # As PuLP writes it.
    sense, text = _take("OBJSENSE?", re.sub(r"(?m)^\*.*\n", "\n", text))
    if sense and not re.fullmatch("(?i)(MAX|MIN)(IMI[SZ]E)?", sense):
        raise InputError(f"OBJSENSE must be MAX or MIN, not {sense}")
    if commented and not sense:
        raise InputError("only a comment says to maximise, and solvers skip it; add OBJSENSE MAX")
    objective, text = _take("OBJNAME", text)
    first_row = ""
    if objective:  # HiGHS takes the first N row.
        first_row = f"\n N  {objective}"
        text, found = re.subn(rf"(?m)^[ \t]*N\s+{re.escape(objective)}\s*$", "", text, count=1)
        if not found:
            raise InputError(f"OBJNAME names {objective}, which is not an N row")
    _, *parts = HEADING.split(text)
    for heading, body in zip(parts[::2], parts[1::2], strict=True):
        _check_section(heading.upper(), body)
    start = f"OBJSENSE\n    {sense[:3].upper()}\nROWS" if sense else "ROWS"
    return re.sub(r"(?im)^ROWS\b", lambda _: start + first_row, text, count=1)


def _take(keyword: str, text: str) -> tuple[str, str]:
    """The word after a keyword, on its line or the next, and the text without the two."""
    found = re.search(rf"(?im)^{keyword}\s+(\S+)", text)
    return (found[1], text[: found.start()] + text[found.end() :]) if found else ("", text)


def _check_section(heading: str, body: str) -> None:
    if heading in ("LAZYCONS", "USERCUTS"):
        raise InputError(f"the section {heading} is not supported")
    if heading not in ("RHS", "RANGES", "BOUNDS"):
        return
    lines = [words for words in map(str.split, body.splitlines()) if len(words) > 1]
    if heading == "BOUNDS":
        sets = {w[1] for w in lines if len(w) > (2 if w[0] in ("FR", "MI", "PL") else 3)}
        negative = {w[-2] for w in lines if w[0] in ("UP", "UI") and re.match("-[0.]*[1-9]", w[-1])}
        negative -= {word for w in lines if w[0] in SETS_LOWER_BOUND for word in w[1:3]}
        if negative:
            raise InputError(
                f"column {min(negative)} has a negative upper bound and no lower bound, which "
                "some solvers take as 0 and others as free; add an LO or MI bound"
            )
    else:
        sets = {words[0] for words in lines if len(words) % 2}
    if len(sets) > 1:
        raise InputError(f"{heading} holds several sets ({', '.join(sorted(sets))}); keep one")

#!/usr/bin/env python3
"""Lists what `cargo doc` shows, a line for each item with its signature: api.py FOLDER CRATE...

There is also a line for each list that cannot grow without breaking a program: the variants or
fields of a type that is exhaustive, and the methods that a trait requires.
"""

import html
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Auto traits that no program is expected to lean on.
UNPROMISED = re.compile(r"impl.* !|impl.* (Freeze|UnsafeUnpin|\w*UnwindSafe|StructuralPartialEq) ")


def plain(markup: str) -> str:
    text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).replace("ⓘ", "").split())
    return re.sub(r",? ?([)}])", r"\1", text.replace("( ", "("))


def signature(markup: str) -> str:
    """Without what a caller cannot tell: the names of parameters, and a constant's value."""
    text = plain(markup).removeprefix("pub ").replace("const fn", "fn")
    text = re.sub(r"(?<=\()\w+: |(?<=, )[a-z_]\w*: ", "", text) if "fn " in text else text
    return text.split(" = ")[0] if text.startswith("const ") else text


def items(page: Path, name: str) -> Iterator[str]:
    kind, text = page.name.split(".")[0], page.read_text(encoding="utf-8")
    text = re.split(r'<h2 id="(?:blanket-implementations|implementors|deref-methods)', text)[0]
    if not (found := re.search(r'<pre class="rust item-decl">(.*?)</pre>', text, re.DOTALL)):
        return
    yield f"{name}: {signature(found[1]) if kind in ('fn', 'constant', 'type') else kind}"

    header = r'id="(?:method|tymethod|variant|impl|associated\w+)\b[^"]*"[^>]*>(?:(?!<section).)*?'
    own, _, of_traits = text.partition('<h2 id="trait-implementations"')
    for part in (own, of_traits):
        for markup in re.findall(header + r'class="code-header">(.*?)</h[34]>', part, re.DOTALL):
            line = signature(markup)
            if line.startswith("impl") == (" for " in line) and not UNPROMISED.match(line):
                yield from [f"{name}: {line}"] * (part is own or line.startswith("impl"))
    field = r'id="(?:structfield|variant\.(\w+\.)field)\.\w+".*?<code>(.*?)</code>'
    for variant, markup in re.findall(field, own, re.DOTALL):
        yield f"{name}: {variant}{plain(markup)}"

    declared = plain(found[1])
    is_open = re.search(r"non_exhaustive\] ?pub|private fields|variants omitted", declared)
    listed = {"enum": "variant", "struct": "structfield", "trait": "tymethod"}.get(kind)
    if listed and not is_open:
        members = sorted(re.findall(rf'id="{listed}\.(\w+)"', own))
        yield f"{name}: has just {', '.join(members)}"


def as_if_inlined(line: str, own_name: str) -> str:
    """An item that another crate defines is shown with no `Self`, nor an iterator's item."""
    return re.sub(r"\bSelf\b", own_name, re.sub(r"(-> impl \w+)<Item = .*", r"\1", line))


def with_defaults(line: str, page: str) -> str:
    """A type may gain a parameter, if it has a default. A program then sees the type with that."""
    for param, default in re.findall(r"pub struct \w+&lt;[^&]*, (\w+) = <a[^>]*>(\w+)<", page):
        line = re.sub(rf", {param}(: \w+)?(?=>)| ?where {param}: .*", "", line)
        line = re.sub(rf"\b{param}\b", default, line)
    return line


if __name__ == "__main__":
    folder, lines = Path(sys.argv[1]), set[str]()
    for crate in sys.argv[2:]:
        for page in (folder / crate).rglob("*.*.html"):
            path = "::".join([*page.parent.relative_to(folder).parts, page.name.split(".")[1]])
            text, name = page.read_text(encoding="utf-8"), path.split("::")[-1]
            lines.update(as_if_inlined(with_defaults(it, text), name) for it in items(page, path))
    print("\n".join(sorted(lines)))

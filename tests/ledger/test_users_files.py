import json
from pathlib import Path

from command import hsym_command

CLAIMS = """
import hsym
print("this must not spoil the JSON")

@hsym.claim("true")
def _(c): c.printed(hsym.prove("relu(x) >= 0"))

@hsym.claim("false")
def _(c): c.printed(hsym.prove("relu(x) > 0"))

@hsym.claim("repaired")
def _(c):
    c.printed(hsym.prove("relu(x) == x"))
    c.qualified(hsym.prove("relu(x) == x", given=["x >= 0"]))

@hsym.claim("needless-repair")
def _(c):
    c.printed(hsym.prove("relu(x) >= x"))
    c.corrected(hsym.prove("relu(x) >= x - 1"))

@hsym.claim("instances")
def _(c):
    for n in (1, 2, 3):
        c.printed(hsym.prove(f"relu({n}*x) == {n}*relu(x)"), at={"n": n})

@hsym.claim("on-instances", uses=["instances", "theorem"])
def _(c): c.printed(hsym.prove("x <= x"))

@hsym.claim("on-a-false-one", uses=["false"])
def _(c): c.printed(hsym.prove("x <= x"))

@hsym.claim("theorem")
def _(c): c.cites("A theorem")

@hsym.claim("empty")
def _(c): pass

@hsym.claim("crashes")
def _(c): 1 / 0

@hsym.claim("hangs")
def _(c): 9**9**9
"""


def verified(*arguments):
    done = hsym_command("verify", *arguments, "--json")
    return done.returncode, {claim["id"]: claim for claim in json.loads(done.stdout)["claims"]}


def test_status_scope_and_trust_are_computed(tmp_path):
    (tmp_path / "mine.py").write_text(CLAIMS)
    status, claims = verified(tmp_path / "mine.py", "--timeout", 6)
    assert status == 1
    assert {id: claim["status"] for id, claim in claims.items()} == {
        "true": "proved",
        "false": "refuted",
        "repaired": "qualified",
        "needless-repair": "failed",
        "instances": "proved",
        "on-instances": "proved",
        "on-a-false-one": "failed",
        "theorem": "cited",
        "empty": "failed",
        "crashes": "failed",
        "hangs": "unknown",
    }
    assert claims["true"]["scope"] == "general"
    assert claims["instances"]["scope"] == claims["on-instances"]["scope"] == "n <= 3"
    assert claims["on-instances"]["trusts"] == ["checker", "cited"]
    assert claims["false"]["witness"] == {"x": "0"}
    assert "mine.py, line" in claims["crashes"]["reason"]


def test_plain_verdicts_in_a_python_file_count_as_claims(tmp_path):
    (tmp_path / "mine.py").write_text("import hsym\nconvex = hsym.prove('relu(x + y) <= relu(x) + relu(y)')\n")
    assert verified(tmp_path / "mine.py")[1]["convex"]["status"] == "proved"


def test_the_classic_lemmas():
    status, claims = verified(Path(__file__).parents[2] / "docs" / "classic-lemmas.hsym")
    assert status == 0
    assert len(claims) > 10


def test_a_false_lemma_shows_its_counterexample(tmp_path):
    (tmp_path / "mine.hsym").write_text("lemma wrong\n  given x <= 5\n  show relu(x) <= 4\n")
    done = hsym_command("verify", tmp_path / "mine.hsym")
    assert done.returncode == 1
    assert "x = 5" in done.stdout


def test_an_error_in_a_file_has_its_line_and_column(tmp_path):
    (tmp_path / "mine.hsym").write_text("lemma typo\n  show relu(x) >= * 2\n")
    done = hsym_command("verify", tmp_path / "mine.hsym")
    assert done.returncode == 2
    assert "line 2, column 19" in done.stderr

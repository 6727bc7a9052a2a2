import pytest

import hsym

ABS = "f(x) == |x|"
AREA = "f(x) == Integral(relu(w*x), (w, -1, 1))"


@pytest.mark.parametrize(
    "answer", ["f(x) = relu(x) + relu(-x)", "f(t) = 2*(t)_+ - t", ["f(x) = 2*h(x) - x", "h(x) = x^+"]]
)
def test_any_correct_form_is_right(answer):
    mark = hsym.mark(answer, ABS, only="relu")
    assert mark and mark.status == "right" and hsym.check(mark.verdict.certificate)


def test_a_constant_may_be_written_with_any_function():
    assert hsym.mark("f(x) = sqrt(4)*relu(x) - x", ABS, only="relu", linear=True)


def test_a_barely_wrong_answer_gets_its_counterexample():
    mark = hsym.mark("f(x) = |x| + relu(x - 10^9)/10^9", ABS)
    assert not mark and mark.status == "wrong" and mark.verdict.witness["x"] > 10**9
    assert "false at" in mark._repr_html_()


@pytest.mark.parametrize("answer", ["f(x) = ...", "f(x) = …", ["a = 1", "b = ..."], "", None, ..., []])
def test_an_unanswered_exercise_raises_nothing(answer):
    assert hsym.mark(answer, ABS).status == "unanswered"


@pytest.mark.parametrize(
    ("answer", "claim", "options", "reason"),
    [
        ("f(x) = |x|", ABS, {"only": "relu"}, "uses abs"),
        (["f(x) = h(x)", "h(x) = sqrt(x^2)"], ABS, {"only": "relu"}, "uses sqrt"),
        ("f(x) = Integral(relu(w*x), (w, -1, 1))", AREA, {}, "Use a closed form"),
        ("f(x) = target(x)", "f(x) == target(x)", {"let": ["target(x) = |x|"]}, "uses target"),
        ("c = |x|", "c == |x|", {}, "may not depend on x"),
        ("f(x) = x*x", "f(x) == x^2", {"linear": True}, "product"),
        ("f(x) = 1/(1/x)", "f(x) == x", {"linear": True}, "product"),
        ("f(x) = relu(x", ABS, {}, "column"),
        ("f(x)", ABS, {}, "defines nothing"),
        ("g(x) = |x|", ABS, {}, "f"),
        (3, ABS, {}, "in quotes"),
    ],
)
def test_an_answer_of_the_wrong_form_is_not_accepted(answer, claim, options, reason):
    mark = hsym.mark(answer, claim, **options)
    assert (mark.status, reason in mark.reason) == ("invalid", True), mark


def test_a_wrong_mark_keeps_the_solution_to_itself():
    assert hsym.prove("x - x^2 <= 1/5").best_constant is not None
    verdict = hsym.mark("c = 1/5", "x - x^2 <= c").verdict
    assert (verdict.best_constant, verdict.failure_set) == (None, None)
    assert "abs" in repr(hsym.prove(AREA, let=["f(x) = x"]))
    assert "abs" not in repr(hsym.mark("f(x) = x", AREA))


def test_an_undecided_answer_is_not_called_right_or_wrong():
    mark = hsym.mark("f(x) = exp(x)", "f(x) > sin(x) or x < 0", timeout=1e-6)
    assert not mark and mark.status == "unknown"


def test_a_students_text_stays_text():
    assert "<b>" not in hsym.mark("f(x) = <b>x", ABS)._repr_html_()


@pytest.mark.parametrize("options", [{"timeout": -1}, {"only": [hsym.relu]}])
def test_a_teachers_mistake_raises(options):
    with pytest.raises(hsym.InputError):
        hsym.mark("f(x) = ...", ABS, **options)

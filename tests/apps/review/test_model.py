"""Markers, tabs and servers in any order, against a model of what each student should be given.

Two servers share the sheets. They run in this process, so that hundreds of steps take seconds.
"""

import functools
import itertools
import shutil
from dataclasses import dataclass, field

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)
from marking_support import RIGHT, alias_of, graded, state_in

from grader.apps.review.server import create_app
from grader.apps.review.session import Session
from grader.apps.review.updating import Updater
from grader.classroom.jobs import list_jobs
from grader.classroom.saving import Saver

MOST, STUDENTS = 2, ("bo", "cy")
CODE = "def mean(xs):\n    total = sum(xs)\n    return total / len(xs)\n"
# What bo may hand in: the answer that cy has, the same lower down, and two others.
VERSIONS = (
    CODE,
    "import math\n\n" + CODE,
    CODE.replace("    total", "    n = 1\n    total"),
    RIGHT,
)
COMMENTED = "return total / len(xs)"
NO_POINTS = {"points": None, "ticked": [], "adjustment": 0}
CHANGES = ({"points": -1}, {"text": "Reworded"}, {"deleted": True})
TABS = st.integers(0, 2)


@dataclass(eq=False)
class Item:
    points: float
    text: str
    deleted: bool = False


@dataclass(eq=False)
class Mark:
    points: float | None
    ticked: list[str]
    adjustment: float
    notes: set[str]
    """Comments. Those that start with `line` were written on the line `COMMENTED`."""
    possible: set[str]
    """Those, and any that it may have kept because its page was out of date."""


@dataclass
class Tab:
    marker: str
    student: str
    state: dict
    answers: dict[str, str]
    """By member of the page's group: the answer that the member had."""
    marks: set[Mark]
    items: dict[str, Item]
    draft: dict = field(default_factory=dict)
    lost: tuple | None = None
    """A request whose reply was lost, and how the page takes that reply in."""


def answer_in(code):
    return code.removeprefix("import math\n\n")


@functools.cache
def app_of(server):
    """All that a server knows is in its session, so a restart need not compile the routes again."""
    reviews = {"results": None}
    return create_app(reviews, "nobody", "token", set()), reviews


class Marking(RuleBasedStateMachine):
    def __init__(self, place, records):
        super().__init__()
        self.place, self.records, self.numbers = place, records, itertools.count()
        for folder in ("marks", "rubric"):
            shutil.rmtree(place.course / folder, ignore_errors=True)
        self.code = {"cy": CODE}
        self.hand_in(CODE)
        self.marks, self.items = {student: [] for student in STUDENTS}, {}
        self.servers, self.tabs, self.delivered = {}, {}, []

    @initialize()
    def start(self):
        self.restart(0)
        self.restart(1)
        for tab, marker in enumerate(("ann", "bob", "ann")):
            self.open(tab, marker, "bo", alone=False)

    @precondition(lambda self: self.items)
    @rule(tab=TABS, change=st.sampled_from(CHANGES))
    def type_after_another_tab_changes_the_item(self, tab, change):
        """Chance alone seldom brings these steps together."""
        self.tick(tab, 0, False)
        self.change_item((tab + 1) % 3, 0, change, False)
        self.type_points(tab, 0.25, False)

    @rule(server=st.integers(0, 1))
    def restart(self, server):
        app, reviews = app_of(server)
        self.session = reviews["results"] = Session(self.place.out, self.place.course, None)
        self.servers[server] = app.test_client()
        self.servers[server].get("/?token=token")

    @rule(code=st.sampled_from(VERSIONS))
    def hand_in(self, code):
        self.code["bo"] = code
        partial = self.place.out / "staff/records/.new"
        partial.write_bytes(self.records[code])
        partial.replace(partial.with_name("bo.json"))

    @rule(
        tab=TABS,
        marker=st.sampled_from(["ann", "bob"]),
        student=st.sampled_from(STUDENTS),
        alone=st.booleans(),
    )
    def open(self, tab, marker, student, alone):
        address = f"/mark/stats/style/answer/{alias_of(student)}" + "?alone=1" * alone
        state = state_in(self.servers[tab % 2].get(address).text)
        members = [one for one in STUDENTS if alias_of(one) in state["members"]]
        answers = {one: answer_in(self.code[one]) for one in members}
        assert len(set(answers.values())) == 1
        is_conflict = len(self.scores(student)) > 1
        assert is_conflict == (state["progress"] == "conflict")
        marks = {mark for one in members for mark in self.marks[one] if not is_conflict}
        draft = NO_POINTS | {"comment": "", "lines": {}} | (state["mark"] or {})
        self.tabs[tab] = Tab(marker, student, state, answers, marks, dict(self.items), draft)

    @rule(tab=TABS, points=st.sampled_from([None, 0, 1, 2]), is_lost=st.booleans())
    def give(self, tab, points, is_lost):
        self.save(tab, NO_POINTS | {"points": points}, is_lost)

    @rule(tab=TABS, points=st.sampled_from([0.25, 1.75]), is_lost=st.booleans())
    def type_points(self, tab, points, is_lost):
        """Beside ticked items, the page sends the difference from what it shows for them."""
        self.try_again(tab)
        page = self.tabs[tab]
        worth = [page.items[name].points for name in page.draft["ticked"]]
        adjustment = points - MOST - sum(worth) if worth else 0
        if self.save(tab, {"points": points, "adjustment": adjustment}, is_lost):
            assert points in self.scores(page.student)

    @precondition(lambda self: self.items)
    @rule(tab=TABS, index=st.integers(0, 2), is_lost=st.booleans())
    def tick(self, tab, index, is_lost):
        self.try_again(tab)
        page = self.tabs[tab]
        if offered := [one["id"] for one in page.state["rubric"]]:
            ticked = set(page.draft["ticked"]) ^ {offered[index % len(offered)]}
            self.save(tab, NO_POINTS | {"ticked": sorted(ticked)}, is_lost)

    @rule(tab=TABS, on_line=st.booleans(), is_lost=st.booleans())
    def comment(self, tab, on_line, is_lost):
        page, note = self.tabs[tab], f"{'line' if on_line else 'note'}{next(self.numbers)}"
        lines = [line.strip() for line in page.answers[page.student].splitlines()]
        if not on_line:
            self.save(tab, {"comment": note}, is_lost)
        elif COMMENTED in lines:
            self.save(tab, {"lines": {str(lines.index(COMMENTED)): note}}, is_lost)

    @precondition(lambda self: any(tab.state["versions"] for tab in self.tabs.values()))
    @rule(tab=TABS, index=st.integers(0, 1))
    def settle(self, tab, index):
        page = self.tabs[tab]
        self.open(tab, page.marker, page.student, alone=False)
        page = self.tabs[tab]
        if page.state["versions"]:
            page.state["seen"] += page.state["versions"]
            page.marks = {mark for one in page.answers for mark in self.marks[one]}
            everything = [one["comment"] for one in page.state["marks"]]
            page.draft |= {"comment": "\n".join(everything), "lines": page.state["lines"]}
            kept = page.state["marks"][index]
            self.save(tab, {name: kept[name] for name in NO_POINTS}, False)

    def save(self, tab, change, is_lost):
        """Returns whether the edit is saved."""
        self.try_again(tab)
        page = self.tabs[tab]
        before, page.draft = page.draft, page.draft | change
        body = {name: page.draft[name] for name in (*NO_POINTS, "comment", "lines")}
        body["only_comments"] = only_comments = "points" not in change
        is_stale = any(page.items[name] is not self.items[name] for name in body["ticked"])
        is_replaced = page.answers[page.student] != answer_in(self.code[page.student])
        if is_replaced or (is_stale and not only_comments):
            page.draft = before
            self.send(tab, "mark", body, 409, False)
            return False
        if only_comments and any(len(self.awards(one, page.marks)) > 1 for one in page.answers):
            # The model does not say which of several marks carries the comment.
            page.draft = before
            return False
        given = set()
        award = None if body["ticked"] else body["points"], body["ticked"], body["adjustment"]
        added, removed = notes_in(body) - notes_in(before), notes_in(before) - notes_in(body)
        is_outdated = page.marks - {mark for marks in self.marks.values() for mark in marks}
        for student, answer in page.answers.items():
            if answer != answer_in(self.code[student]):
                continue
            seen = [mark for mark in self.marks[student] if mark in page.marks]
            notes = {note for mark in seen for note in mark.notes} - removed | added
            possible = {note for mark in seen for note in mark.possible} - removed | added
            if student == page.student:
                notes = possible = notes_in(body)
            elif is_outdated:
                possible |= notes_in(body).union(*(mark.possible for mark in page.marks))
            if only_comments:
                award = next(iter(self.awards(student, page.marks)), (None, [], 0))
            mark = Mark(*award, notes, possible)
            self.marks[student] = [one for one in self.marks[student] if one not in seen]
            if mark.points is not None or mark.ticked or possible:
                self.marks[student].append(mark)
                given.add(mark)
        page.marks = given
        self.send(tab, "mark", body, 200, is_lost)
        return True

    def awards(self, student, among):
        """The distinct ways in which these marks give the student points."""
        found = set()
        for mark in among.intersection(self.marks[student]):
            ticked = tuple(name for name in mark.ticked if not self.items[name].deleted)
            if ticked or mark.points is not None:
                found.add((mark.points, ticked, mark.adjustment))
        return found

    @rule(tab=TABS, points=st.sampled_from([-0.5, -1.5]), is_lost=st.booleans())
    def add_item(self, tab, points, is_lost):
        self.try_again(tab)
        body = {"points": points, "text": f"item{next(self.numbers)}"}
        self.send(tab, "rubric", body, 200, is_lost, new=Item(**body))

    @precondition(lambda self: self.items)
    @rule(
        tab=TABS,
        index=st.integers(0, 2),
        change=st.sampled_from(CHANGES),
        is_lost=st.booleans(),
    )
    def change_item(self, tab, index, change, is_lost):
        self.try_again(tab)
        page = self.tabs[tab]
        if offered := [name for name, item in page.items.items() if not item.deleted]:
            name = offered[index % len(offered)]
            body = vars(page.items[name]) | change
            is_same, is_seen = body == vars(self.items[name]), page.items[name] is self.items[name]
            if is_seen and not is_same:
                self.items[name] = Item(**body)
            self.send(
                tab, "rubric", body | {"id": name}, 200 if is_seen or is_same else 409, is_lost
            )

    def request(self, tab, kind, body):
        page = self.tabs[tab]
        known = {name: page.state[name] for name in ("members", "seen", "digest")}
        body = known | body | {"marker": page.marker}
        return f"/mark/stats/style/answer/{alias_of(page.student)}/{kind}", body

    def post(self, request):
        return self.servers[next(self.numbers) % 2].post(request[0], json=request[1])

    def send(self, tab, kind, body, status, is_lost, new=None):
        request = self.request(tab, kind, body)
        reply = self.post(request)
        assert reply.status_code == status, reply.json
        if new:
            self.items[reply.json["id"]] = new
        self.delivered += [request] * (status == 200)
        if is_lost:
            self.tabs[tab].lost = request
        else:
            self.take(tab, reply)

    def take(self, tab, reply):
        page = self.tabs[tab]
        if "seen" in reply.json:
            page.state |= reply.json
            page.items = dict(self.items)
            page.draft |= {name: (page.state["mark"] or NO_POINTS)[name] for name in NO_POINTS}

    @rule(tab=TABS)
    def try_again(self, tab):
        """The model does not change: a repeat is harmless."""
        page = self.tabs[tab]
        if request := page.lost:
            page.lost = None
            self.take(tab, self.post(request))

    @precondition(lambda self: self.delivered)
    @rule(index=st.integers(0, 30))
    def repeat_an_old_request(self, index):
        def sheets():
            return [path.read_bytes() for path in sorted(self.place.course.glob("*/*.csv"))]

        before = sheets()
        self.post(self.delivered[index % len(self.delivered)])
        assert sheets() == before

    def scores(self, student):
        return {
            min(max(MOST + sum(self.items[name].points for name in ticked) + extra, 0), MOST)
            if ticked
            else points
            for points, ticked, extra in self.awards(student, set(self.marks[student]))
        }

    @invariant()
    def results_are_as_the_model_says(self):
        course, folder = self.session.course, self.session.folder
        policy = self.session.load_policy(with_marks=True)
        saver = Saver(course, folder, policy, ["stats"])
        for job in list_jobs(folder, policy, None, []):
            (result,) = saver.apply_policy(job, folder.record(job.id))
            item, scores = result.exercises[0].manual[1], self.scores(result.student)
            assert item.score == (min(scores) if len(scores) == 1 else None)
            adjustments = {one.points for one in item.rubric if "adjustment" in one.text}
            assert adjustments <= {mark.adjustment for mark in self.marks[result.student]}
            if item.score is None:
                continue
            lines = self.code[result.student].splitlines()
            notes, marks = notes_in([one.text for one in item.comments]), self.marks[result.student]
            assert all(mark.notes <= notes for mark in marks)
            assert notes <= {note for mark in marks for note in mark.possible}
            for at in filter(None, (remark.location for remark in item.comments)):
                assert lines[at.line - 1].strip() == COMMENTED


def notes_in(texts):
    if isinstance(texts, dict):
        texts = [texts["comment"], *texts["lines"].values()]
    return {word for text in texts for word in text.split() if word[:4] in ("line", "note")}


def test_no_order_of_edits_loses_or_invents_a_mark(tmp_path, monkeypatch):
    # The invariant applies the sheets itself.
    monkeypatch.setattr(Updater, "schedule", lambda self: None)
    students = {f"v{number}": {"stats.py": code} for number, code in enumerate(VERSIONS)}
    place = graded(tmp_path, students | {"cy": {"stats.py": CODE}})
    records = {}
    for name, files in students.items():
        record = place.out / f"staff/records/{name}.json"
        records[files["stats.py"]] = record.read_bytes()
        record.unlink()
    # Shrinking a failure would take minutes.
    steps = settings(max_examples=25, stateful_step_count=30, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Marking(place, records), settings=steps)

from exercises.cifar_challenge.support import SECONDS, TIERS, TIMES, as_labels
from grader import pictures
from grader.checks import assert_accuracy, points, show, time_limit


# These labels can be looked up and memorised, so this check earns nothing.
@points(0)
@time_limit(TIMES, seconds=SECONDS)
def test_trial_run(student, data):
    """A trial run, for no points: accuracy and time on the 1,000 test images."""
    found = student.classify(data.X_train, data.y_train, data.X_test)
    matrix = pictures.confusion(data.y_test, found, data.class_names)
    show("True and predicted classes", yours=matrix)
    assert_accuracy(as_labels(found, data), data.y_test, TIERS, name="trial accuracy")

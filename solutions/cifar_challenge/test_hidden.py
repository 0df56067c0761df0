from exercises.cifar_challenge.support import SECONDS, TIERS, TIMES, as_labels
from grader.checks import assert_accuracy, points, time_limit


@points(10)
@time_limit(TIMES, seconds=SECONDS)
def test_accuracy(student, data):
    """Accuracy on the 1,000 test images, shuffled and slightly altered."""
    labels = as_labels(student.classify(data.X_train, data.y_train, data.X_test), data)
    assert_accuracy(labels, data.y_test, TIERS, implausible=0.85, leaderboard=True)

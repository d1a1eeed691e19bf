import runpy
from pathlib import Path

import joblib
import pytest

from tests.acquisition.serving.models import measure, patients, triage

pytest.importorskip("flask")
EXAMPLE = Path(__file__).parents[3] / "docs" / "examples" / "triage.py"
X, _ = patients(20, seed=5)


@pytest.fixture(scope="module")
def clients(tmp_path_factory):
    """Give the clients of two instances of the service, which share no memory."""
    path = tmp_path_factory.mktemp("triage") / "model.joblib"
    joblib.dump(triage(2), path)
    create_app = runpy.run_path(str(EXAMPLE))["create_app"]
    return [create_app(MODEL=path, SECRET_KEY="test").test_client() for _ in range(2)]


def test_instances_take_turns_and_decide_as_batch_use_does(clients):
    result = triage(2).acquire(X)
    for at, row in X.iterrows():
        reply = clients[0].post("/cases", json={"known": {"age": row["age"]}}).json
        for client in clients[::-1]:
            results = {test: measure(row, test).tolist() for test in reply["order"]}
            body = {"token": reply["token"], "results": results}
            reply = client.post("/results", json=body).json
        decision = "refer" if result.abstained[at] else result.prediction[at]
        assert (reply["order"], reply["decision"]) == ([], decision)
        assert reply["cost"] == result.cost[at]


def test_bad_requests_get_their_reason(clients):
    token = clients[0].post("/cases", json={"known": {"age": 0.3}}).json["token"]
    for body, reason in [
        ({"token": "x" + token, "results": {}}, "Signature"),
        ({"token": token, "results": {"biopsy": 1}}, "requires"),
        ({"token": token, "results": {"pulse": "fast"}}, "must hold numbers"),
        ({"token": token}, "results"),
    ]:
        reply = clients[1].post("/results", json=body)
        assert reply.status_code == 400
        assert reason in reply.json["error"]

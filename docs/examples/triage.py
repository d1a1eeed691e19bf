"""A triage service that keeps nothing between requests: the client holds the episode.

FLASK_MODEL=model.joblib FLASK_SECRET_KEY=... flask --app triage run
"""

import joblib
from flask import Flask, request
from itsdangerous import BadData, URLSafeSerializer


def create_app(**config):
    app = Flask(__name__)
    app.config.from_prefixed_env()
    app.config.update(config)
    model = joblib.load(app.config["MODEL"])
    # Signed, so that a client cannot give itself another budget or other results.
    tokens = URLSafeSerializer(app.secret_key)

    def reply(episode):
        body = {"order": episode.requests, "cost": episode.cost}
        if episode.stop_reason is not None:
            body["decision"] = "refer" if episode.abstained else str(episode.prediction)
            body["reason"] = episode.stop_reason
        return body | {"token": tokens.dumps(episode.state())}

    @app.post("/cases")
    def open_case():
        return reply(model.start(known=request.json["known"]))

    @app.post("/results")
    def add_results():
        episode = model.resume(tokens.loads(request.json["token"]))
        for test, value in dict(request.json["results"]).items():
            episode.tell(value, test)  # null: the test could not be done
        return reply(episode)

    for fault in (BadData, KeyError, TypeError, ValueError):
        app.register_error_handler(fault, lambda error: ({"error": str(error)}, 400))
    return app

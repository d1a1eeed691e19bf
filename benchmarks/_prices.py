"""Published costs of medical tests, as keyword arguments for skfs's estimators.

``TURNEY`` holds Peter Turney's (1995) prices, in Canadian dollars, from the Ontario
health insurance fee schedule. He lists a full and a discounted price for tests that
share a procedure: here the test costs the discounted price, and the difference is the
shared cost. Columns are in the order of their data.
"""

_BLOOD_DRAW = 2.10


def _questions(names):
    return dict.fromkeys(names.split(), 1.00)


TURNEY = {
    "pima": {
        "costs": {
            "pregnancies": 1.00,
            "glucose": 15.51,
            "blood_pressure": 1.00,
            "skin_thickness": 1.00,
            "insulin": 20.68,
            **_questions("bmi pedigree age"),
        },
        "shared_costs": {"blood draw": (_BLOOD_DRAW, ["glucose", "insulin"])},
    },
    "heart": {
        "costs": {
            **_questions("age sex cp trestbps"),
            "chol": 5.17,
            "fbs": 3.10,
            "restecg": 15.50,
            **_questions("thalach exang oldpeak slope"),
            "ca": 100.90,
            "thal": 1.00,
        },
        "shared_costs": {
            "blood draw": (_BLOOD_DRAW, ["chol", "fbs"]),
            "thallium scan": (101.90, ["thalach", "thal"]),
            "exercise test": (86.30, ["exang", "oldpeak", "slope"]),
        },
    },
    "hepatitis": {
        "costs": {
            **_questions(
                "age sex steroid antivirals fatigue malaise anorexia liver_big "
                "liver_firm spleen_palpable spiders ascites varices"
            ),
            "bilirubin": 5.17,
            "alk_phosphate": 5.17,
            "sgot": 5.17,
            "albumin": 5.17,
            "protime": 6.20,
            "histology": 1.00,
        },
        "shared_costs": {
            "blood draw": (
                _BLOOD_DRAW,
                ["bilirubin", "alk_phosphate", "sgot", "albumin", "protime"],
            )
        },
    },
    # Turney gives no price for the last column, FTI: drop it.
    "thyroid": {
        "costs": {
            **_questions(
                "age sex on_thyroxine query_on_thyroxine on_antithyroid_medication "
                "sick pregnant thyroid_surgery I131_treatment query_hypothyroid "
                "query_hyperthyroid lithium goitre tumor hypopituitary psych"
            ),
            "TSH": 20.68,
            "T3": 9.31,
            "TT4": 12.41,
            "T4U": 9.31,
        },
        "shared_costs": {"blood draw": (_BLOOD_DRAW, ["TSH", "T3", "TT4", "T4U"])},
    },
}

# Rückstieß, Osendorfer and van der Smagt (2011), Table 1.
PIMA_MINUTES = {
    "pregnancies": 1,
    "glucose": 120,
    "blood_pressure": 5,
    "skin_thickness": 5,
    "insulin": 120,
    "bmi": 5,
    "pedigree": 60,
    "age": 1,
}

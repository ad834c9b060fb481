"""The one registration of each family of models. An estimator that isn't here is refitted."""

from foldwise.engine.family import Family

_SQUARES = "least_squares.path:LeastSquares", "least_squares.several:SeveralTargets"
_COMPONENTS = "components.path:PrincipalComponents"

FAMILIES = (
    Family(
        "LinearRegression",
        (*_SQUARES, "polynomial.path:Polynomial", _COMPONENTS),
        uses_every_column=True,
        is_least_squares=True,
        is_penalised=False,
    ),
    Family("Ridge", (*_SQUARES, _COMPONENTS), uses_every_column=True, is_least_squares=True),
    Family("BayesianLinear", ("least_squares.bayesian:PosteriorMean",), is_least_squares=True),
    Family("Lasso ElasticNet", ("lasso.path:Lasso",), is_least_squares=True),
    Family("LogisticRegression", ("logistic.path:Logistic",), uses_every_column=True),
    Family("SGDClassifier", uses_every_column=True),
    Family("BestSubset Stepwise", ("subsets.path:Subsets",), selects_columns=True),
    Family("SmoothingSpline", ("spline.path:Spline",)),
    Family("KNeighborsRegressor KNeighborsClassifier", ("neighbours.path:NearestNeighbours",)),
    Family(
        "LinearDiscriminantAnalysis",
        ("discriminant.linear:LinearDiscriminant",),
        uses_every_column=True,
    ),
    Family("QuadraticDiscriminantAnalysis", ("discriminant.quadratic:QuadraticDiscriminant",)),
    Family(
        "RandomForestRegressor RandomForestClassifier ExtraTreesRegressor ExtraTreesClassifier",
        ("ensembles.path:Forest",),
    ),
    Family(
        "GradientBoostingRegressor GradientBoostingClassifier",
        ("ensembles.path:Boosting",),
        simpler={"alpha": None},
    ),
    Family(
        "HistGradientBoostingRegressor HistGradientBoostingClassifier",
        ("ensembles.path:HistogramBoosting",),
    ),
    Family("xgboost.XGBModel", simpler={"gamma": "high"}, offset="base_margin"),
    Family("lightgbm.LGBMModel", offset="init_score", raw_scores={"raw_score": True}),
    Family("catboost.CatBoost", offset="baseline", raw_scores={"prediction_type": "RawFormulaVal"}),
    Family("Tuned", forwards=True),
    Family("SVC SVR NuSVC NuSVR KernelRidge", simpler={"gamma": "low"}),
    Family("SelectFpr SelectFdr SelectFwe", simpler={"alpha": "low"}),
    Family("StandardScaler MinMaxScaler MaxAbsScaler RobustScaler", keeps_columns=True),
    Family(
        "StackingClassifier StackingRegressor ClassifierChain RegressorChain TargetEncoder",
        tunes=False,
    ),
)

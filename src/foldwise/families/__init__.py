"""The one registration of each family of models. An estimator that isn't here is refitted."""

from foldwise.engine.family import Family

_SQUARES = "least_squares.path:LeastSquares", "least_squares.several:SeveralTargets"
_COMPONENTS = "components.path:PrincipalComponents"
_FILTERED = "filtered.path:Filtered"
_NUMBERS, _CLASSES, _SURVIVAL = ("numbers",), ("classes",), ("survival",)

FAMILIES = (
    Family(
        "LinearRegression",
        (*_SQUARES, "polynomial.path:Polynomial", _COMPONENTS, _FILTERED),
        named={"linear": "least_squares.named:linear"},
        takes_terms=True,
        outcomes=_NUMBERS,
        saved_as="linear",
        uses_every_column=True,
        is_least_squares=True,
        is_penalised=False,
    ),
    Family(
        "OrthogonalPolynomial",
        named={"polynomial": "polynomial.named:polynomial"},
        saved_as="powers",
    ),
    Family(
        "SmoothingSpline",
        ("spline.path:SmoothingPath",),
        named={"spline": "spline.named:spline"},
        outcomes=_NUMBERS,
        saved_as="spline",
    ),
    Family(
        "Ridge",
        (*_SQUARES, _COMPONENTS, _FILTERED),
        named={"ridge": "least_squares.named:ridge"},
        takes_terms=True,
        outcomes=_NUMBERS,
        saved_as="linear",
        uses_every_column=True,
        is_least_squares=True,
    ),
    Family("RidgeClassifier", ("least_squares.classifier:SignedTargets",)),
    Family("BayesianLinear", ("least_squares.bayesian:PosteriorMean",), is_least_squares=True),
    Family(
        "Lasso ElasticNet",
        ("lasso.path:Lasso",),
        named={"lasso": "lasso.named:lasso", "elastic-net": "lasso.named:elastic_net"},
        takes_terms=True,
        outcomes=_NUMBERS,
        saved_as="linear",
        is_least_squares=True,
    ),
    Family("PCA", named={"pcr": "components.named:pcr"}, saved_as="components"),
    Family(
        "PLSRegression",
        ("pls.path:PartialLeastSquares",),
        named={"pls": "pls.named:pls"},
        outcomes=_NUMBERS,
        saved_as="centred linear",
    ),
    Family(
        "BestSubset Stepwise",
        ("subsets.path:Subsets",),
        named={
            "subset": "subsets.named:best",
            "forward": "subsets.named:forward",
            "backward": "subsets.named:backward",
        },
        outcomes=_NUMBERS,
        saved_as="linear",
        selects_columns=True,
        takes_terms=True,
    ),
    Family(
        "StepwiseLogistic StepwiseCox",
        ("subsets.likelihood:StepwiseLikelihood",),
        named={"forward": "subsets.named:forward", "backward": "subsets.named:backward"},
        outcomes=(*_CLASSES, *_SURVIVAL),
        saved_as="selected",
        selects_columns=True,
        takes_terms=True,
    ),
    Family(
        "LogisticRegression",
        ("logistic.path:Logistic",),
        named={
            "logistic": "logistic.named:ridge",
            "ridge": "logistic.named:ridge",
            "lasso": "logistic.named:lasso",
            "elastic-net": "logistic.named:elastic_net",
        },
        takes_terms=True,
        outcomes=_CLASSES,
        saved_as="linear",
        uses_every_column=True,
    ),
    Family(
        "PoissonRegressor GammaRegressor TweedieRegressor",
        ("tweedie.path:LogLinear",),
        named={"poisson": "tweedie.named:poisson", "gamma": "tweedie.named:gamma"},
        takes_terms=True,
        outcomes=_NUMBERS,
        saved_as="log linear",
        uses_every_column=True,
    ),
    Family("PoissonRates", ("tweedie.path:Rates",), uses_every_column=True),
    Family(
        "LinearDiscriminantAnalysis",
        ("discriminant.linear:LinearDiscriminant",),
        named={"lda": "discriminant.named:lda"},
        outcomes=_CLASSES,
        saved_as="linear",
        uses_every_column=True,
    ),
    Family(
        "QuadraticDiscriminantAnalysis",
        ("discriminant.quadratic:QuadraticDiscriminant",),
        named={"qda": "discriminant.named:qda"},
        outcomes=_CLASSES,
        saved_as="quadratic",
    ),
    Family(
        "KNeighborsRegressor KNeighborsClassifier",
        ("neighbours.path:NearestNeighbours",),
        named={"knn": "neighbours.named:knn"},
        saved_as="neighbours",
    ),
    Family(
        "RandomForestRegressor RandomForestClassifier ExtraTreesRegressor ExtraTreesClassifier",
        ("ensembles.path:Forest",),
        named={"forest": "ensembles.named:forest"},
        outcomes=(*_NUMBERS, *_CLASSES, *_SURVIVAL),
        saved_as="forest",
    ),
    Family("DecisionTreeRegressor DecisionTreeClassifier", saved_as="forest"),
    Family(
        "GradientBoostingRegressor GradientBoostingClassifier",
        ("ensembles.path:Boosting",),
        saved_as="boosting",
        simpler={"alpha": None},
        quantile="quantiles:boosting",
        stopping="ensembles.stopping:Boosting",
    ),
    Family(
        "HistGradientBoostingRegressor HistGradientBoostingClassifier",
        ("ensembles.path:HistogramBoosting",),
        named={"boosting": "ensembles.named:boosting"},
        outcomes=(*_NUMBERS, *_CLASSES, *_SURVIVAL),
        saved_as="histogram boosting",
        gaps="kept",
        quantile="quantiles:histogram_boosting",
        stopping="ensembles.stopping:HistogramBoosting",
    ),
    Family(
        "xgboost.XGBModel",
        ("boosters.path:XGBoost",),
        stopping="boosters.stopping:XGBoost",
        simpler={"gamma": "high"},
        offset="base_margin",
        quantile="quantiles:xgboost",
    ),
    Family(
        "lightgbm.LGBMModel",
        ("boosters.path:LightGBM",),
        stopping="boosters.stopping:LightGBM",
        offset="init_score",
        raw_scores={"raw_score": True},
        quantile="quantiles:lightgbm",
    ),
    Family(
        "catboost.CatBoost",
        ("boosters.path:CatBoost",),
        stopping="boosters.stopping:CatBoost",
        offset="baseline",
        raw_scores={"prediction_type": "RawFormulaVal"},
        quantile="quantiles:catboost",
    ),
    Family("QuantileRegressor", quantile="quantiles:linear"),
    Family("DummyRegressor", quantile="quantiles:dummy"),
    Family(
        "Cox",
        ("cox.path:ProportionalHazards",),
        named={
            "cox": "cox.named:cox",
            "ridge": "cox.named:ridge",
            "lasso": "cox.named:lasso",
            "elastic-net": "cox.named:elastic_net",
        },
        outcomes=_SURVIVAL,
        takes_terms=True,
        saved_as="log hazards",
    ),
    Family("SGDClassifier", uses_every_column=True),
    Family("KernelRidge", ("kernel_ridge.path:KernelRidge",), simpler={"gamma": "low"}),
    Family("SVC SVR NuSVC NuSVR", ("svm.path:SupportVectors",), simpler={"gamma": "low"}),
    Family("Tuned", forwards=True),
    Family("StackingClassifier StackingRegressor ClassifierChain RegressorChain", tunes=False),
    # Leading steps.
    Family("StandardScaler", saved_as="scaler", keeps_columns=True),
    Family("MinMaxScaler MaxAbsScaler RobustScaler", keeps_columns=True),
    Family("TableImputer", saved_as="imputer", gaps="model"),
    Family(
        "TableTerms",
        named={"additive": "additive.named:additive", "unpenalised": "additive.named:unpenalised"},
        outcomes=(*_NUMBERS, *_CLASSES, *_SURVIVAL),
        takes_terms=True,
        saved_as="terms",
    ),
    Family("Coarsener", saved_as="nothing", gaps="kept"),
    Family("TableEncoder", saved_as="encoder"),
    Family("SparseTableEncoder", saved_as="sparse encoder"),
    Family("ColumnTransformer", saved_as="leading powers"),
    Family("TargetEncoder", tunes=False),
    Family("SelectKBest", sized_by="k"),
    Family("SelectPercentile", sized_by="percentile"),
    Family("RFE", sized_by="n_features_to_select"),
    Family("SelectFpr SelectFdr SelectFwe", simpler={"alpha": "low"}),
)

# The functions that make each model that has a name, by the kind of outcome.
NAMED: dict[str, dict[str, str]] = {}
for _family in FAMILIES:
    for _name, _recipe in _family.named.items():
        NAMED.setdefault(_name, {}).update(dict.fromkeys(_family.outcomes, _recipe))

WITH_TERMS = {name for each in FAMILIES if each.takes_terms for name in each.named}

# What `compare` tries unless it is told otherwise.
COMPARED = {
    "numbers": ["linear", "lasso", "knn", "boosting"],
    "classes": ["logistic", "lda", "knn", "boosting"],
    "survival": ["cox", "lasso", "boosting"],
}

"""The settings under which a booster's first trees don't depend on how many will follow.

Left out are those that rescale earlier trees (dropout, and CatBoost's shrinkage, which its
monotone constraints and Langevin boosting turn on), callbacks, which may read the number of
rounds, and those that change how the best round is picked.
"""

LIGHTGBM_SIZE = (
    "n_estimators num_iterations num_iteration n_iter num_tree num_trees num_round num_rounds "
    "nrounds num_boost_round max_iter"
)
LIGHTGBM_PATIENCE = (
    "early_stopping_round",
    "early_stopping_rounds",
    "early_stopping",
    "n_iter_no_change",
)
LIGHTGBM = (
    f"{' '.join(LIGHTGBM_PATIENCE)} first_metric_only metric metrics objective "
    "learning_rate eta shrinkage_rate num_leaves max_leaves max_depth max_delta_step path_smooth "
    "min_child_samples min_data_in_leaf min_data min_samples_leaf min_child_weight "
    "min_sum_hessian_in_leaf min_split_gain min_gain_to_split reg_alpha lambda_l1 reg_lambda "
    "lambda_l2 subsample bagging_fraction pos_bagging_fraction neg_bagging_fraction subsample_freq "
    "bagging_freq data_sample_strategy top_rate other_rate colsample_bytree feature_fraction "
    "colsample_bynode feature_fraction_bynode extra_trees linear_tree linear_lambda "
    "class_weight is_unbalance scale_pos_weight num_class boost_from_average alpha fair_c "
    "poisson_max_delta_step tweedie_variance_power monotone_constraints monotone_penalty "
    "monotone_constraints_method interaction_constraints categorical_feature cat_l2 cat_smooth "
    "max_cat_threshold max_cat_to_onehot min_data_per_group max_bin min_data_in_bin "
    "subsample_for_bin feature_pre_filter use_missing zero_as_missing random_state seed "
    "random_seed bagging_seed feature_fraction_seed extra_seed data_random_seed deterministic "
    "force_col_wise force_row_wise n_jobs num_threads nthread importance_type verbose verbosity"
)
XGBOOST = (
    "early_stopping_rounds eval_metric objective base_score learning_rate eta max_depth max_leaves "
    "grow_policy gamma min_split_loss min_child_weight max_delta_step reg_alpha alpha reg_lambda "
    "lambda subsample sampling_method colsample_bytree colsample_bylevel colsample_bynode "
    "num_parallel_tree multi_strategy scale_pos_weight num_class quantile_alpha huber_slope "
    "tweedie_variance_power monotone_constraints interaction_constraints enable_categorical "
    "feature_types feature_weights max_cat_threshold max_cat_to_onehot tree_method max_bin missing "
    "random_state seed n_jobs nthread importance_type validate_parameters verbosity "
    "use_label_encoder"
)
CATBOOST_SIZE = "iterations n_estimators num_boost_round num_trees"
# With none of these, CatBoost works out its learning rate from the number of trees.
CATBOOST_FIXED_RATE = (
    "learning_rate eta l2_leaf_reg reg_lambda leaf_estimation_method leaf_estimation_iterations"
)
CATBOOST = (
    f"{CATBOOST_FIXED_RATE} early_stopping_rounds od_wait od_type eval_metric loss_function "
    "objective depth max_depth grow_policy max_leaves num_leaves min_data_in_leaf "
    "min_child_samples random_strength score_function rsm colsample_bylevel bootstrap_type "
    "subsample bagging_temperature boosting_type boost_from_average class_weights "
    "auto_class_weights scale_pos_weight cat_features one_hot_max_size max_ctr_complexity "
    "model_size_reg has_time border_count max_bin feature_border_type nan_mode ignored_features "
    "feature_weights random_seed random_state thread_count used_ram_limit allow_writing_files "
    "train_dir verbose silent logging_level"
)

# Parameters of `fit`.
LIGHTGBM_FIT = (
    "sample_weight init_score categorical_feature feature_name eval_set eval_X eval_y "
    "eval_names eval_metric eval_sample_weight eval_class_weight eval_init_score"
)
XGBOOST_FIT = (
    "sample_weight base_margin feature_weights verbose eval_set sample_weight_eval_set "
    "base_margin_eval_set"
)
CATBOOST_FIT = (
    "sample_weight baseline cat_features eval_set early_stopping_rounds verbose silent "
    "logging_level"
)

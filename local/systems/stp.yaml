# The systems of egs/stp, in the order of the report. docs/recipes.md explains the keys.
systems:
  chance: {}
  mlp_1: {}
  mlp_9: {}
  # One neighbour search gives NAME, joint_NAME and weighted_NAME.
  joint_knn_1_raw:     {folder: knn/knn_1_raw/joint_knn_1_raw, needs: knn_1_raw}
  joint_knn_9_raw:     {folder: knn/knn_9_raw/joint_knn_9_raw, needs: knn_9_raw}
  joint_knn_9_mlpp:    {folder: knn/knn_9_mlpp/joint_knn_9_mlpp, needs: knn_9_mlpp}
  knn_1_raw:           {folder: knn/knn_1_raw/knn_1_raw}
  knn_9_raw:           {folder: knn/knn_9_raw/knn_9_raw}
  knn_9_pca:           {folder: knn/knn_9_pca/knn_9_pca}
  knn_9_lda:           {folder: knn/knn_9_lda/knn_9_lda}
  knn_9_jointlda:      {folder: knn/knn_9_jointlda/knn_9_jointlda}
  knn_9_mlpp:          {folder: knn/knn_9_mlpp/knn_9_mlpp, needs: mlp_9}
  weighted_knn_9_mlpp: {folder: knn/knn_9_mlpp/weighted_knn_9_mlpp, needs: knn_9_mlpp}
  knn_9_own_mlpp:      {folder: knn/knn_9_own_mlpp/knn_9_own_mlpp, needs: mlp_9}
  knn_9_log_mlpp:      {folder: knn/knn_9_log_mlpp/knn_9_log_mlpp, needs: mlp_9}
  knn_1_mfcc_mlpp:     {folder: knn/knn_1_mfcc_mlpp/knn_1_mfcc_mlpp, needs: mlp_9}
  knn_9_mfcc_mlpp:     {folder: knn/knn_9_mfcc_mlpp/knn_9_mfcc_mlpp, needs: mlp_9}
  fast: {}
  knn_fast: {folder: knn/knn_fast/knn_fast, needs: fast}
  accurate: {left_out_for: demo}
  kaldi_nnet: {kaldi: true}

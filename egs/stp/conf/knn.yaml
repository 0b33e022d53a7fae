ks: [1, 2, 3, 5, 7, 10, 15, 20, 31, 50, 75, 100, 150, 200, 300]
folds: 5
queries_per_fold: 2500
pca_dimensions: [25, 50, 75, 125]
lda_dimensions: [15, 25, 40]  # never more than the classes less one

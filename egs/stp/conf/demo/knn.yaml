ks: [1, 3, 10, 31, 100]
queries_per_fold: 400
pca_dimensions: [25, 50]
lda_dimensions: [15, 25]

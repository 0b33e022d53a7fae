# The Gaussian systems have the sizes of Kaldi's mini_librispeech recipe.
mono: {gaussians: 1000, passes: 40}
tri1: {gaussians: 10000, passes: 35, leaves: 2000}
tri2b: {gaussians: 15000, passes: 35, leaves: 2500}
tri3b: {gaussians: 15000, passes: 35, leaves: 2500}
nnet: {hidden: [512, 512, 256], activation: ParametricRelu, rate: 0.0008, epochs: 6}

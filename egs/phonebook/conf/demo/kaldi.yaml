mono: {gaussians: 300, passes: 12}
tri1: {gaussians: 1000, passes: 6, leaves: 300}
tri2b: {gaussians: 1000, passes: 6, leaves: 300}
tri3b: {gaussians: 1000, passes: 6, leaves: 300}
nnet: {hidden: [128], epochs: 3}

# The systems of egs/phonebook. docs/recipes.md explains the keys.
systems:
  # The paper's Table 3
  phone:                  {needs: paper_small_task paper_large_task}
  manner_transitions:     {needs: paper_small_task}
  place_transitions:      {needs: paper_small_task}
  transitions_fused:      {needs: paper_small_task}
  # Its Figure 5
  manner:                 {needs: paper_large_task}
  place:                  {needs: paper_large_task}
  early:                  {needs: paper_large_task}
  intermediate:           {needs: paper_large_task}
  late:                   {needs: paper_large_task}
  # Its Tables 4 and 5
  one_pass:               {needs: paper_large_task}
  two_stage:              {needs: paper_large_task}
  two_stage_early:        {needs: paper_large_task}
  two_stage_intermediate: {needs: paper_large_task}
  two_stage_late:         {needs: paper_large_task}
  three_stage:            {needs: paper_large_task}
  # Beyond the paper
  fast_exhaustive:  {needs: fast_decoder}
  fast_one_pass:    {needs: fast_decoder whole_lexicon_task}
  fast_one_network: {needs: fast_decoder}
  fast:             {needs: fast_decoder whole_lexicon_task}
  accurate:         {needs: first_network rescoring_networks, left_out_for: demo own_table}
  af_mlp:           {needs: frame_classifiers, left_out_for: own_table}
  af_knn:           {needs: frame_classifiers, left_out_for: own_table}
  open_vocabulary:  {needs: first_network}
  kaldi_mono:       {needs: mono, kaldi: true}
  kaldi_tri1:       {needs: tri1, kaldi: true}
  kaldi_tri2b:      {needs: tri2b, kaldi: true}
  kaldi_tri3b:      {needs: tri3b, kaldi: true}
  kaldi_tri3b_wide: {needs: tri3b, kaldi: true}
  kaldi_nnet:       {needs: nnet, kaldi: true}

parts:
  alignment: []
  paper_decoder: alignment
  paper_small_task: paper_decoder
  paper_large_task: paper_decoder
  first_network: alignment
  rescoring_networks: alignment
  fast_decoder: first_network rescoring_networks
  whole_lexicon_task: []
  frame_classifiers: alignment
  # Each of Kaldi's models starts from the one before.
  lang: []
  mono: lang
  tri1: mono
  tri2b: tri1
  tri3b: tri2b
  nnet: tri3b

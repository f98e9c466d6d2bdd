title: "Fig. 6: two of MOD's scores"
layout: none
figures: [fig6]

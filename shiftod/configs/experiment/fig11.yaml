title: "Fig. 11: the two-dimensional sets"
layout: none
figures: [fig11]

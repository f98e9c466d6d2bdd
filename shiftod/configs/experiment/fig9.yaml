title: "Fig. 9: an outlier that only its neighbours give away"
layout: none
figures: [fig9]

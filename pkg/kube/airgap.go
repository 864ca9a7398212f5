package kube

func (*kube) airGap() feature { return feature{} }

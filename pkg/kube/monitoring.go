package kube

func (*kube) monitoring() feature { return feature{} }

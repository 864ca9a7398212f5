package kube

func (k *kube) proxying() feature { return feature{} }

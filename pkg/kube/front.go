package kube

func (k *kube) frontDoor() feature { return feature{} }

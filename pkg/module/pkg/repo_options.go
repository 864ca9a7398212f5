package pkg

// rpmRepoArgs are options of a .repo file. Each is written under its own name, unless the tag option gives another.
type rpmRepoArgs struct {
	BaseURL           setting `arg:"baseurl" for:"dnf,zypper" doc:"With dnf or zypper: where it lies. For this and the options below, \"\" removes the option."`
	MirrorList        setting `arg:"mirrorlist" for:"dnf,zypper" doc:"With dnf or zypper: a list of its mirrors."`
	Metalink          setting `arg:"metalink" for:"dnf,zypper" doc:"With dnf or zypper: a metalink to its mirrors."`
	GPGKey            setting `arg:"gpgkey" for:"dnf,zypper" doc:"With dnf or zypper: the URLs of its keys."`
	RepoGPGCheck      setting `arg:"repo_gpgcheck" for:"dnf,zypper" doc:"With dnf or zypper: check the signature of its lists."`
	Priority          setting `arg:"priority" for:"dnf,zypper" doc:"With dnf or zypper: a lower number wins."`
	Type              setting `arg:"type" for:"dnf,zypper" doc:"With dnf or zypper: the format of its lists."`
	AutoRefresh       setting `arg:"autorefresh" for:"zypper" doc:"With zypper: fetch its lists before every use."`
	Cache             setting `arg:"cache" option:"keeppackages" for:"zypper" doc:"With zypper: keep downloaded packages."`
	PkgGPGCheck       setting `arg:"pkg_gpgcheck" for:"zypper" doc:"With zypper: check each package's signature."`
	Exclude           setting `arg:"exclude" for:"dnf" doc:"With dnf: packages to hide."`
	ExcludePkgs       setting `arg:"excludepkgs" for:"dnf" doc:"With dnf: the same."`
	IncludePkgs       setting `arg:"includepkgs" for:"dnf" doc:"With dnf: the only packages to show."`
	Cost              setting `arg:"cost" for:"dnf" doc:"With dnf: the cheapest of equal priority wins."`
	MetadataExpire    setting `arg:"metadata_expire" for:"dnf" doc:"With dnf: how long its lists last."`
	EnabledMetadata   setting `arg:"enabled_metadata" for:"dnf" doc:"With dnf: fetch its lists even while disabled."`
	ModuleHotfixes    setting `arg:"module_hotfixes" for:"dnf" doc:"With dnf: let its packages override modules."`
	SkipIfUnavailable setting `arg:"skip_if_unavailable" for:"dnf" doc:"With dnf: carry on if it cannot be reached."`
	FailoverMethod    setting `arg:"failovermethod" for:"dnf" doc:"With dnf: yum's choice of mirror."`
	CountMe           setting `arg:"countme" for:"dnf" doc:"With dnf: let the mirrors count this machine."`
	SSLVerify         setting `arg:"sslverify" for:"dnf" doc:"With dnf: check the server's certificate."`
	SSLCACert         setting `arg:"sslcacert" for:"dnf" doc:"With dnf: the file of authorities to trust."`
	SSLClientCert     setting `arg:"sslclientcert" for:"dnf" doc:"With dnf: the file of a client certificate."`
	SSLClientKey      setting `arg:"sslclientkey" for:"dnf" doc:"With dnf: the file of its key."`
	Username          setting `arg:"username" for:"dnf" doc:"With dnf: the user to log in as."`
	Password          setting `arg:"password" for:"dnf" doc:"With dnf: that user's password."`
	Proxy             setting `arg:"proxy" for:"dnf" doc:"With dnf: its own proxy."`
	ProxyUsername     setting `arg:"proxy_username" for:"dnf" doc:"With dnf: the user at the proxy."`
	ProxyPassword     setting `arg:"proxy_password" for:"dnf" doc:"With dnf: that user's password."`

	AutoImport bool `arg:"gpgautoimport" for:"zypper" doc:"With zypper: after a change, fetch its lists and trust whichever key it presents."`
}

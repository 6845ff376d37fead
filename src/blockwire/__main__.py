from blockwire.cli import main

raise SystemExit(main())

from rocwise._cli import main

raise SystemExit(main())

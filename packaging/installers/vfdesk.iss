; windows.py defines Version, Edition, Folder, Icon and Level. Nothing here names the folder of a library.

[Setup]
; Both editions and all versions share this ID, so that each replaces the other.
AppId=vfdesk
AppName=vfdesk
AppVersion={#Version}
AppVerName=vfdesk {#Version}, {#Edition} edition
AppPublisher=The vfdesk authors
VersionInfoVersion={#Version}
DefaultDirName={autopf}\vfdesk
DisableProgramGroupPage=yes
PrivilegesRequiredOverridesAllowed=dialog
ArchitecturesAllowed=x64compatible
ArchitecturesInstallIn64BitMode=x64compatible
MinVersion=10.0.17763
ChangesAssociations=yes
SetupIconFile={#Icon}
UninstallDisplayIcon={app}\vfdesk-window.exe
Compression=lzma2/{#Level}
SolidCompression=yes
WizardStyle=modern

[InstallDelete]
; An older version's libraries and models must not be found beside the new ones.
Type: filesandordirs; Name: "{app}\_internal"

[Files]
Source: "{#Folder}\*"; DestDir: "{app}"; Flags: recursesubdirs ignoreversion

[Icons]
Name: "{autoprograms}\vfdesk"; Filename: "{app}\vfdesk-window.exe"

[Registry]
Root: HKA; Subkey: "Software\Classes\.vfround"; ValueType: string; ValueData: "vfdesk.round"; Flags: uninsdeletevalue uninsdeletekeyifempty
Root: HKA; Subkey: "Software\Classes\vfdesk.round"; ValueType: string; ValueData: "vfdesk grading package"; Flags: uninsdeletekey
Root: HKA; Subkey: "Software\Classes\vfdesk.round\DefaultIcon"; ValueType: string; ValueData: "{app}\vfdesk-window.exe,0"
Root: HKA; Subkey: "Software\Classes\vfdesk.round\shell\open\command"; ValueType: string; ValueData: """{app}\vfdesk-window.exe"" ""%1"""

[Run]
Filename: "{app}\vfdesk-window.exe"; Description: "{cm:LaunchProgram,vfdesk}"; Flags: nowait postinstall skipifsilent

<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-vfdesk-round">
    <comment>vfdesk grading package</comment>
    <icon name="vfdesk"/>
    <glob pattern="*.vfround"/>
  </mime-type>
</mime-info>
